classdef nufft_plan < handle
% NUFFT_PLAN  A transform whose points are sorted once, for many executions.
%
%   plan = nufft_plan(type, n_modes_or_dim, isign, ntrans, eps)
%   plan = nufft_plan(type, n_modes_or_dim, isign, ntrans, eps, opts)
%   plan.setpts(x, y, z, s, t, u)      % pass [] for unused coordinates, or leave them off the end
%   plan.setpts(x, y, z, opts)         % for a ragged batch, with opts.offsets
%   f = plan.execute(c)                % or c = plan.execute(f), for type 2
%   c = plan.execute_adjoint(f)        % or the other way round
%   [f, info] = plan.solve(c, solve_opts)
%   weights = plan.density_weights(iterations)
%   plan.set_weights(weights)
%   g = plan.normal(f)
%
%   type            1, 2 or 3, as in NUFFT2D1, NUFFT2D2 and NUFFT2D3.
%   n_modes_or_dim  The number of modes on each axis or, for type 3, the number of dimensions.
%   isign           The sign in the exponent: + if isign >= 0.
%   ntrans          How many stacked vectors each execution transforms.
%   eps             The relative error allowed.
%   opts            A struct with any of these fields. FINUFFT's other tuning options are ignored.
%     floatprec         'double' (the default) or 'single'. For plans only.
%     modeord           1 for modes in the order of FFT.
%     real              True if c is real. f then has only the modes 0 to floor(ms / 2) on its first axis.
%     modes             For a real one-shot of type 2, the sizes that f stands for. The first is otherwise even.
%     offsets           For a ragged batch of type 1 or 2: ntrans + 1 counts, rising from 0 to the number of
%                       points. Vector i has the points offsets(i) + 1 to offsets(i + 1), and c is one column.
%     server            'ipc://PATH', 'tcp://HOST:PORT' or 'embedded'.
%     nthreads          The most threads to use in this process; 0 for the default.
%     spreadinterponly  1 to only spread or interpolate, with FINUFFT's kernel for eps and upsampfac.
%
%   The plan is freed with its last reference, or by delete(plan).
%
%   See also NUFFT1D1, NUFFT_BUILD.

  % Only libnufft knows the sizes of what was bound, so nothing here can cause an overrun.
  properties (Access = private, Transient)
    number
    settings = {}    % of its bind job
    job = {[]}       % the start of each apply job
    forward = {[]}   % of an execution, up to its input
    backward = {[]}
  end

  methods
    function plan = nufft_plan(type, n_modes_or_dim, isign, ntrans, eps, opts)
      if nargin < 6, opts = []; end
      precision = 'double';
      if isfield(opts, 'floatprec') && ~isempty(opts.floatprec), precision = opts.floatprec; end
      sizes = {'modes', n_modes_or_dim, 'dim', numel(n_modes_or_dim)};
      if isequal(type, 3), sizes = {'dim', n_modes_or_dim}; end
      plan.settings = [sizes, {'type', type, 'sign', (isign >= 0) - 1, 'vectors:ntrans', ntrans, 'tol:eps', eps, ...
                               'precision:opts.floatprec', precision, 'finufft', opts}];
      plan.number = gateway('open', 'nufft', plan.settings{:}, 'points', 0);
      plan.job = {plan.number, 'vectors:ntrans', ntrans};
      inputs = circshift({'@c', '@f'}, [0, double(type == 2)]);
      plan.forward = [plan.job, inputs(1)];
      plan.backward = [plan.job, {'adjoint', true}, inputs(2)];
    end

    function setpts(plan, x, varargin)
      % SETPTS  Copies the points x, y, z and, for type 3, the frequencies s, t, u. A struct may follow
      %   them, with the field offsets.
      opts = [];
      if nargin > 2 && isstruct(varargin{end}), opts = varargin{end}; varargin(end) = []; end
      names = {'?y', '?z', '?s', '?t', '?u'};
      pairs = [names(1:numel(varargin)); cellfun(@(axis) axis(:), varargin, 'UniformOutput', false)];
      gateway('bind', plan.number, plan.settings{:}, '@x', x(:), pairs{:}, 'finufft', opts);
    end

    function result = execute(plan, data)
      % EXECUTE  Transforms ntrans vectors: strengths c for types 1 and 3, or modes f for type 2.
      result = gateway('result', plan.forward{:}, data);
    end

    function result = execute_adjoint(plan, data)
      % EXECUTE_ADJOINT  Applies the conjugate transpose of EXECUTE.
      result = gateway('result', plan.backward{:}, data);
    end

    function weights = density_weights(plan, varargin)
      % DENSITY_WEIGHTS  density_weights(iterations) is a positive weight for each point,
      %   which makes up for their uneven density: A' * (weights .* c) is a gridded image at the right
      %   scale. The plan is of type 1 or 2. There are 10 iterations by default.
      weights = gateway('result', plan.job{:}, 'action', 'density', 'iterations', varargin{:});
    end

    function set_weights(plan, weights)
      % SET_WEIGHTS  Copies a weight for each point into a type 2 plan, for NORMAL and SOLVE. [] means
      %   ones, as after each SETPTS.
      gateway('outputs', plan.job{:}, 'action', 'weigh', '?weights', weights(:));
    end

    function g = normal(plan, f)
      % NORMAL  A' * (weights .* (A * f)), where A is a type 2 plan's transform.
      g = gateway('result', plan.job{:}, 'action', 'normal', '@f', f);
    end

    function [f, info] = solve(plan, c, opts)
      % SOLVE  Finds the modes f that minimise sum(weights .* abs(A * f - c).^2) + tikhonov * norm(f)^2,
      %   where A is a type 2 plan's transform, by conjugate gradients from zero. Each of the ntrans
      %   vectors of c is a problem of its own. opts is a struct with any of these fields.
      %
      %   weights     One for each point, none negative. By default, those of SET_WEIGHTS.
      %   maps        Sensitivities, with the modes' axes and then one of coils. That many vectors of c
      %               are then fitted by A * (maps .* f), for each image of f.
      %   tikhonov    0 by default.
      %   iterations  The most to take: 100 by default.
      %   rtol        The residual to stop at: at least eps, and by default 10 times that. 0 takes every
      %               iteration, with no warning.
      %
      %   info has the fields converged, iterations, residual and toeplitz. If the residual does not
      %   reach rtol, there is the warning nufft:convergence.
      if nargin < 3 || ~isfield(opts, 'weights'), opts.weights = []; end
      if ~isfield(opts, 'maps'), opts.maps = []; end
      % The job takes the coils as an axis of c, which here may be any stack of ntrans vectors.
      needs = gateway('describe', plan.job{:}, 'action', 'solve', '@c', c);
      stack = double(plan.job{end});
      coils = ceil(numel(opts.maps) * stack / max(prod(needs.f.size), 1));
      if mod(stack, coils) == 0, stack = [coils, stack / coils]; end
      outputs = gateway('outputs', plan.job{:}, 'action', 'solve', '@c', reshape(c, [needs.c.size(1), stack]), ...
                        '?weights', opts.weights(:), '?maps', opts.maps, 'coils', coils, ...
                        '', rmfield(opts, {'weights', 'maps'}));
      f = outputs.f;
      info = struct('converged', outputs.report(1) == 0, 'iterations', outputs.report(2), ...
                    'residual', outputs.report(3), 'toeplitz', outputs.report(4) ~= 0);
    end

    function delete(plan)
      gateway('close', plan.number);
    end
  end
end
