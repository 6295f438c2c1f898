function nufft_build(kind)
% NUFFT_BUILD  Compiles the gateway that the other functions in this folder call.
%
%   nufft_build           For ordinary arrays, in MATLAB R2018a or Octave 7 and later.
%   nufft_build('gpu')    For gpuArrays as well, with MATLAB's mexcuda.
%
%   In an installation, it links to that installation's libnufft. In a checkout, it links to the one
%   in build/. The gateway goes into the folder private/, beside this file, so run this as its owner.
%
%   See also NUFFT1D1, NUFFT_PLAN.

here = fileparts(mfilename('fullpath'));
top = fileparts(fileparts(here));
if exist(fullfile(top, 'client', 'include'), 'dir')
  headers = {fullfile(top, 'client', 'include'), fullfile(top, 'core', 'include')};
  libraries = fullfile(top, 'build', 'lib');
else
  headers = {fullfile(fileparts(top), 'include')};
  libraries = fullfile(fileparts(top), 'lib');
end
if ~exist(fullfile(libraries, 'libnufft.so'), 'file')
  error('nufft:build', '%s has no libnufft.so; build or install nufftd first', libraries);
end

output = fullfile(here, 'private');
sources = fullfile(here, 'gateway', {'gateway.c', 'arrays.c', 'messages.c', 'request.c', 'shapes.c'});
common = [{'-R2018a'}, strcat('-I', headers), sources, {['-L' libraries], '-lnufft'}];
search_path = ['-Wl,-rpath,' libraries];
for_matlab = {'-outdir', output, ['LDFLAGS=$LDFLAGS ' search_path]};
if nargin > 0
  validatestring(kind, {'gpu'});
  mexcuda('-DNUFFT_GPU_ARRAYS', for_matlab{:}, common{:});
elseif exist('OCTAVE_VERSION', 'builtin')
  mex('-o', fullfile(output, 'gateway'), search_path, common{:});
else
  mex(for_matlab{:}, common{:});
end
rehash;
end
