function f = nufft2d3(x, y, c, isign, eps, s, t, varargin)
% NUFFT2D3  2D transform from scattered points to scattered frequencies (type 3).
%
%   f = nufft2d3(x, y, c, isign, eps, s, t)
%   f = nufft2d3(x, y, c, isign, eps, s, t, opts)
%
%     f(k) = sum over j of c(j) exp(+-i (s(k) x(j) + t(k) y(j)))
%
%   x, y        The M points, anywhere.
%   c           Their strengths: M values, or M-by-ntrans for a stack of transforms.
%   s, t        The N frequencies, anywhere.
%   f           The sums: N-by-ntrans.
%   isign       The sign in the exponent: + if isign >= 0.
%   eps         The relative error allowed.
%   opts        A struct of options, as for NUFFT_PLAN.
%
%   The result is single if every array is, and otherwise double.
%
%   See also NUFFT_PLAN.

f = gateway('result', 'nufft', 'type', 3, 'sign', (isign >= 0) - 1, 'tol:eps', eps, ...
            '@x', x(:), '@y', y(:), '@s', s(:), '@t', t(:), '@c', c, 'finufft', varargin{:});
end
