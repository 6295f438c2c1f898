function outputs = nufft_call(operator, parameters, arrays)
% NUFFT_CALL  Runs any operator of the engine, by name.
%
%   outputs = nufft_call(operator, parameters, arrays)
%
%   operator    Its name, such as 'nufft' or 'fft'.
%   parameters  A struct of numbers, lists of sizes and text, with the job's own names. Those that
%               are left out follow from the arrays, or have their defaults. It may also have server.
%   arrays      A struct of the inputs, which are converted. An array's size is the job's shape
%               reversed, so a vector is a column. Integers need an integer class.
%   outputs     A struct of the outputs.
%
%   Example:
%     outputs = nufft_call('nufft', struct('type', 1, 'tol', 1e-9, 'modes', 64), struct('x', x, 'c', c));
%     plot(abs(outputs.f))
%
%   See also NUFFT_DESCRIBE, NUFFT_BIND.

outputs = generic('outputs', char(operator), parameters, arrays);
end
