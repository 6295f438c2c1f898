classdef nufft_plan < handle
% NUFFT_PLAN  A transform whose points are sorted once, for many executions.
%
%   plan = nufft_plan(type, n_modes_or_dim, isign, ntrans, eps)
%   plan = nufft_plan(type, n_modes_or_dim, isign, ntrans, eps, opts)
%   plan.setpts(x, y, z, s, t, u)      % pass [] for unused coordinates, or leave them off the end
%   result = plan.execute(data)
%   data = plan.execute_adjoint(result)
%   [f, info] = plan.solve(c, solve_opts)
%
%   type            1, 2 or 3, as in NUFFT2D1, NUFFT2D2 and NUFFT2D3.
%   n_modes_or_dim  The number of modes on each axis or, for type 3, the number of dimensions.
%   isign           The sign in the exponent: + if isign >= 0.
%   ntrans          How many stacked vectors each execution transforms.
%   eps             The relative error allowed.
%   opts            A struct with any of these fields. FINUFFT's tuning options are ignored.
%     floatprec         'double' (the default) or 'single'. For plans only.
%     modeord           1 for modes in the order of FFT.
%     server            'ipc://PATH', 'tcp://HOST:PORT' or 'embedded'.
%     spreadinterponly  1 to only spread or interpolate, with FINUFFT's kernel for eps and upsampfac.
%
%   The plan is freed with its last reference, or by delete(plan).
%
%   See also NUFFT1D1, NUFFT_BUILD.

  properties (Access = private, Transient)
    number
  end

  methods
    function plan = nufft_plan(type, n_modes_or_dim, isign, ntrans, eps, opts)
      if nargin < 6, opts = []; end
      plan.number = gateway('makeplan', type, n_modes_or_dim, isign, ntrans, eps, opts);
    end

    function setpts(plan, varargin)
      % SETPTS  Copies the points x, y, z and, for type 3, the frequencies s, t, u.
      narginchk(2, 7);
      varargin(end + 1:6) = {[]};
      gateway('setpts', plan.number, varargin);
    end

    function result = execute(plan, data)
      % EXECUTE  Transforms ntrans vectors: strengths for types 1 and 3, or modes for type 2.
      result = gateway('execute', plan.number, data, false);
    end

    function result = execute_adjoint(plan, data)
      % EXECUTE_ADJOINT  Applies the conjugate transpose of EXECUTE.
      result = gateway('execute', plan.number, data, true);
    end

    function [f, info] = solve(plan, c, opts)
      % SOLVE  Finds the modes f that minimise sum(weights .* abs(A * f - c).^2) + tikhonov * norm(f)^2,
      %   where A is a type 2 plan's transform, by conjugate gradients from zero. Each of the ntrans
      %   vectors of c is a problem of its own. opts is a struct with any of these fields.
      %
      %   weights     One for each point, none negative.
      %   maps        Sensitivities, with the modes' axes and then one of coils. That many vectors of c
      %               are then fitted by A * (maps .* f), for each image of f.
      %   tikhonov    0 by default.
      %   iterations  The most to take: 100 by default.
      %   rtol        The residual to stop at: at least eps, and by default 10 times that.
      %
      %   info has the fields converged, iterations, residual and toeplitz. If the residual does not
      %   reach rtol, there is the warning nufft:convergence.
      names = {'weights', 'maps', 'tikhonov', 'iterations', 'rtol'};
      values = cell(size(names));
      if nargin < 3 || isempty(opts), opts = struct(); end
      if ~isstruct(opts) || ~isscalar(opts), error('nufft:argument', 'opts must be a struct'); end
      for name = fieldnames(opts)'
        place = strcmp(name{1}, names);
        if ~any(place), error('nufft:argument', 'opts.%s is not an option of solve', name{1}); end
        values{place} = opts.(name{1});
      end
      [f, figures] = gateway('solve', plan.number, c, values{:});
      info = struct('converged', figures(1) ~= 0, 'iterations', figures(2), 'residual', figures(3), ...
                    'toeplitz', figures(4) ~= 0);
    end

    function delete(plan)
      gateway('destroy', plan.number);
    end
  end
end
