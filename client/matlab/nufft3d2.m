function c = nufft3d2(x, y, z, isign, eps, f, varargin)
% NUFFT3D2  3D transform from Fourier modes to scattered points (type 2).
%
%   c = nufft3d2(x, y, z, isign, eps, f)
%   c = nufft3d2(x, y, z, isign, eps, f, opts)
%
%     c(j) = sum over k1, k2, k3 of f(k1, k2, k3) exp(+-i (k1 x(j) + k2 y(j) + k3 z(j)))
%
%   x, y, z     The M points, with period 2 pi.
%   f           The modes: ms-by-mt-by-mu, or ms-by-mt-by-mu-by-ntrans for a stack of transforms.
%               An axis of n holds those from -floor(n/2) to ceil(n/2) - 1.
%   c           The values at the points: M-by-ntrans.
%   isign       The sign in the exponent: + if isign >= 0.
%   eps         The relative error allowed.
%   opts        A struct of options, as for NUFFT_PLAN.
%
%   The result is single if every array is, and otherwise double.
%
%   See also NUFFT_PLAN.

c = gateway('result', 'nufft', 'type', 2, 'sign', (isign >= 0) - 1, 'tol:eps', eps, ...
            '@x', x(:), '@y', y(:), '@z', z(:), '@f', f, 'finufft', varargin{:});
end
