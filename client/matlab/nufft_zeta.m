function b = nufft_zeta(a, opts)
% NUFFT_ZETA  Sums whole numbers over the subsets of each index's bits, modulo 2^32.
%
%   b = nufft_zeta(a)
%   b = nufft_zeta(a, opts)
%
%   Transforms each column, or one row, whose length is a power of two. Indices count from 0 here. The
%   result is uint32. opts is a struct with any of these fields.
%     superset  True to sum over supersets.
%     inverse   True for the Moebius transform, which undoes this one.
%     server    As for NUFFT_FFTN.
%     nthreads  As for NUFFT_FFTN.
%
%   See also NUFFT_NTT, NUFFT_FWHT.

if nargin < 2 || ~isfield(opts, 'superset'), opts.superset = false; end
kinds = {'subset', 'superset'};
b = on_grid('butterfly', '#', a, rmfield(opts, 'superset'), 'kind', kinds{1 + any(opts.superset)});
end
