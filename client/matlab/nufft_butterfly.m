function b = nufft_butterfly(a, matrix, varargin)
% NUFFT_BUTTERFLY  The product with a Kronecker power of a real 2-by-2 matrix.
%
%   b = nufft_butterfly(a, matrix)
%   b = nufft_butterfly(a, matrix, opts)
%
%   In each column of n entries, or in one row, applies the matrix to each pair whose indices, counted
%   from 0, differ in one bit, for every bit. A matrix of size 2-by-2-by-log2(n) has one for each bit,
%   lowest first. opts is a struct with any of the fields inverse, server and nthreads.
%
%   See also NUFFT_FWHT.

b = on_grid('butterfly', '@', a, [varargin{:}], 'kind', 'matrix', ...
            '@matrices:matrix', permute(matrix, [2 1 3])); % the job takes them by rows
end
