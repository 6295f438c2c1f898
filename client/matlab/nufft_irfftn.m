function b = nufft_irfftn(a, n, varargin)
% NUFFT_IRFFTN  The inverse of NUFFT_RFFTN.
%
%   b = nufft_irfftn(a, n)
%   b = nufft_irfftn(a, n, opts)
%
%   n is the length of the first axis of b that is transformed. opts is as for NUFFT_FFTN, but the
%   result is always normalised.
%
%   See also NUFFT_RFFTN.

b = on_grid('fft', '@', a, [varargin{:}], 'real', true, 'inverse', true, 'length:n', n);
end
