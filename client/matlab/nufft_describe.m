function needs = nufft_describe(operator, parameters, arrays)
% NUFFT_DESCRIBE  What NUFFT_CALL would take and give, without running it.
%
%   needs = nufft_describe(operator, parameters, arrays)
%
%   needs has a field for each of the job's arrays, inputs first. Each is a struct of these:
%     size, class, complex  What the job needs.
%     output                True if the job writes it.
%     exact                 True if a conversion must not change any of its values.
%
%   See also NUFFT_CALL, NUFFT_BIND.

needs = generic('describe', char(operator), parameters, arrays);
end
