function f = nufft3d3(x, y, z, c, isign, eps, s, t, u, varargin)
% NUFFT3D3  3D transform from scattered points to scattered frequencies (type 3).
%
%   f = nufft3d3(x, y, z, c, isign, eps, s, t, u)
%   f = nufft3d3(x, y, z, c, isign, eps, s, t, u, opts)
%
%     f(k) = sum over j of c(j) exp(+-i (s(k) x(j) + t(k) y(j) + u(k) z(j)))
%
%   x, y, z     The M points, anywhere.
%   c           Their strengths: M values, or M-by-ntrans for a stack of transforms.
%   s, t, u     The N frequencies, anywhere.
%   f           The sums: N-by-ntrans.
%   isign       The sign in the exponent: + if isign >= 0.
%   eps         The relative error allowed.
%   opts        A struct of options, as for NUFFT_PLAN.
%
%   The result is single if every array is, and otherwise double.
%
%   See also NUFFT_PLAN.

f = gateway('result', 'nufft', 'type', 3, 'sign', (isign >= 0) - 1, 'tol:eps', eps, ...
            '@x', x(:), '@y', y(:), '@z', z(:), '@s', s(:), '@t', t(:), '@u', u(:), '@c', c, 'finufft', varargin{:});
end
