function b = nufft_fwht(a, opts)
% NUFFT_FWHT  The Walsh-Hadamard transform, hadamard(n) * a, where n is a power of two.
%
%   b = nufft_fwht(a)
%   b = nufft_fwht(a, opts)
%
%   Transforms each column, or one row. opts is a struct with any of these fields.
%     inverse    True to undo the transform.
%     normalize  True to divide by n. By default, only the inverse does.
%     server     As for NUFFT_FFTN.
%     nthreads   As for NUFFT_FFTN.
%
%   See also NUFFT_BUTTERFLY, NUFFT_FFTN.

if nargin < 2, opts = []; end
if isfield(opts, 'inverse') && ~isfield(opts, 'normalize'), opts.normalize = opts.inverse; end
b = on_grid('butterfly', '@', a, opts, 'kind', 'hadamard');
end
