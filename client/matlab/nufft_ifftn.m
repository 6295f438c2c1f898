function b = nufft_ifftn(a, opts)
% NUFFT_IFFTN  The inverse of NUFFT_FFTN.
%
%   b = nufft_ifftn(a)
%   b = nufft_ifftn(a, opts)
%
%   opts is as for NUFFT_FFTN, but normalize is true by default.
%
%   See also NUFFT_FFTN.

if nargin < 2 || ~isfield(opts, 'normalize'), opts.normalize = true; end
b = on_grid('fft', '@', a, opts, 'inverse', true);
end
