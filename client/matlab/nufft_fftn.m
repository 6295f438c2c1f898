function b = nufft_fftn(a, varargin)
% NUFFT_FFTN  The FFT of a regular grid, as FFTN gives it.
%
%   b = nufft_fftn(a)
%   b = nufft_fftn(a, opts)
%
%   opts is a struct with any of these fields.
%     dim         How many of the first axes to transform, from 1 to 3. The others make a stack. By
%                 default, all of them.
%     components  If above 1, an axis of this length comes before those, and is not transformed.
%     normalize   True to divide by the number of grid points.
%     server      'ipc://PATH', 'tcp://HOST:PORT' or 'embedded'.
%     nthreads    The most threads to use in this process; 0 for the default.
%
%   The result is single if a is, and otherwise double. A row is one vector, and gives a row.
%
%   See also NUFFT_IFFTN, NUFFT_RFFTN, NUFFT_FWHT, NUFFT_BUTTERFLY, NUFFT_ZETA, NUFFT_NTT.

b = on_grid('fft', '@', a, [varargin{:}]);
end
