function b = nufft_rfftn(a, varargin)
% NUFFT_RFFTN  The FFT of real numbers, keeping half the spectrum.
%
%   b = nufft_rfftn(a)
%   b = nufft_rfftn(a, opts)
%
%   Of the n modes on the first axis that is transformed, b has the first floor(n / 2) + 1. opts is as
%   for NUFFT_FFTN.
%
%   See also NUFFT_IRFFTN, NUFFT_FFTN.

b = on_grid('fft', '@', a, [varargin{:}], 'real', true);
end
