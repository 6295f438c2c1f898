function c = nufft1d2(x, isign, eps, f, varargin)
% NUFFT1D2  1D transform from Fourier modes to scattered points (type 2).
%
%   c = nufft1d2(x, isign, eps, f)
%   c = nufft1d2(x, isign, eps, f, opts)
%
%     c(j) = sum over k of f(k) exp(+-i k x(j))
%
%   x           The M points, with period 2 pi.
%   f           The modes: a vector, or ms-by-ntrans for a stack of transforms.
%               An axis of n holds those from -floor(n/2) to ceil(n/2) - 1.
%   c           The values at the points: M-by-ntrans.
%   isign       The sign in the exponent: + if isign >= 0.
%   eps         The relative error allowed.
%   opts        A struct of options, as for NUFFT_PLAN.
%
%   The result is single if every array is, and otherwise double.
%
%   See also NUFFT_PLAN.

if isrow(f), f = f(:); end
c = gateway('result', 'nufft', 'type', 2, 'sign', (isign >= 0) - 1, 'tol:eps', eps, ...
            '@x', x(:), '@f', f, 'finufft', varargin{:});
end
