function b = nufft_ntt(a, varargin)
% NUFFT_NTT  The number-theoretic transform of whole numbers, modulo a prime.
%
%   b = nufft_ntt(a)
%   b = nufft_ntt(a, opts)
%
%   Transforms each column, or one row, whose length n is a power of two. The result is uint32 if a is
%   of an integer class of up to 32 bits and the modulus fits, and otherwise uint64. opts is a struct
%   with any of these fields.
%     modulus       By default 998244353 for uint32, and 1152921504606584833 for uint64. Give one above
%                   2^53 as uint64.
%     root          A root of unity of order n. By default, a power of the least primitive root.
%     bit_reversed  True if the spectrum is in bit-reversed order.
%     inverse       True to undo the transform.
%     server        As for NUFFT_FFTN.
%     nthreads      As for NUFFT_FFTN.
%
%   See also NUFFT_ZETA, NUFFT_FFTN.

b = on_grid('ntt', '#', a, [varargin{:}]);
end
