function b = on_grid(operator, mark, a, opts, varargin)
% A transform on a regular grid, for which a row is one vector. The fields of opts are the job's parameters.
as_row = isrow(a);
if as_row, a = a(:); end
b = gateway('result', operator, [mark 'input:a'], a, '', opts, varargin{:});
if as_row, b = b.'; end
end
