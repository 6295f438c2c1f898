function f = nufft1d3(x, c, isign, eps, s, varargin)
% NUFFT1D3  1D transform from scattered points to scattered frequencies (type 3).
%
%   f = nufft1d3(x, c, isign, eps, s)
%   f = nufft1d3(x, c, isign, eps, s, opts)
%
%     f(k) = sum over j of c(j) exp(+-i s(k) x(j))
%
%   x           The M points, anywhere.
%   c           Their strengths: M values, or M-by-ntrans for a stack of transforms.
%   s           The N frequencies, anywhere.
%   f           The sums: N-by-ntrans.
%   isign       The sign in the exponent: + if isign >= 0.
%   eps         The relative error allowed.
%   opts        A struct of options, as for NUFFT_PLAN.
%
%   The result is single if every array is, and otherwise double.
%
%   See also NUFFT_PLAN.

f = gateway('result', 'nufft', 'type', 3, 'sign', (isign >= 0) - 1, 'tol:eps', eps, ...
            '@x', x(:), '@s', s(:), '@c', c, 'finufft', varargin{:});
end
