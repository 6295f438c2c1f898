classdef nufft_bind < handle
% NUFFT_BIND  Any operator with a copy of its lasting arrays, such as a NUFFT's points.
%
%   bound = nufft_bind(operator, parameters, arrays)
%   outputs = bound.apply(parameters, arrays)
%   needs = bound.describe(parameters, arrays)
%
%   The arguments and results are those of NUFFT_CALL and NUFFT_DESCRIBE. What was bound is freed with
%   its last reference, or by delete(bound).
%
%   See also NUFFT_CALL, NUFFT_PLAN.

  properties (Access = private, Transient)
    number
  end

  methods
    function bound = nufft_bind(operator, parameters, arrays)
      bound.number = generic('open', char(operator), parameters, arrays);
      generic('bind', bound.number, parameters, arrays);
    end

    function outputs = apply(bound, parameters, arrays)
      outputs = generic('outputs', bound.number, parameters, arrays);
    end

    function needs = describe(bound, parameters, arrays)
      needs = generic('describe', bound.number, parameters, arrays);
    end

    function delete(bound)
      gateway('close', bound.number);
    end
  end
end
