function check_grids()
% The transforms on regular grids, against Octave's own FFT and their definitions.
check_ffts('double', 1e-14);
check_ffts('single', 1e-6);
check_butterflies();
check_ntt();
end

function check_ffts(precision, tol)
a = randn(5, 6, 3, precision);
planes = fft2(double(a));
found = nufft_fftn(a);
assert(class(found), precision);
check_close(found, fftn(double(a)), tol);
check_close(nufft_ifftn(found), a, tol);
check_close(nufft_ifftn(found, struct('normalize', false)), 90 * a, tol);
check_close(nufft_fftn(a, struct('dim', 2, 'normalize', true)), planes / 30, tol);
check_close(nufft_fftn(a(:, :, 1), struct('dim', 3)), planes(:, :, 1), tol);
check_close(nufft_fftn(permute(a, [3 1 2]), struct('components', 3)), permute(planes, [3 1 2]), tol);
half = nufft_rfftn(a, struct('dim', 2));
check_close(half, planes(1:3, :, :), tol);
check_close(nufft_irfftn(half, 5, struct('dim', 2)), a, tol);
row = a(1, :, 1);
check_close(nufft_rfftn(row), fft(row)(1:4), tol);
check_close(nufft_irfftn(nufft_rfftn(row), 6), row, tol);
check_error('size', 'a has the wrong shape', @() nufft_irfftn(half, 7, struct('dim', 2)));
check_error('argument', 'must be real', @() nufft_rfftn(half));
end

function check_butterflies()
[a, M, L] = deal(randn(8, 2), randn(2, 2, 3), [1 0; 2 1]);
check_close(nufft_fwht(a), hadamard(8) * a, 1e-14);
check_close(nufft_fwht(1i * a, struct('inverse', true)), hadamard(8) \ (1i * a), 1e-14);
assert(nufft_fwht(int8([1 2])), [3 -1]);
check_close(nufft_butterfly(a, M), kron(M(:, :, 3), M(:, :, 2), M(:, :, 1)) * a, 1e-13);
check_close(nufft_butterfly(a, L, struct('inverse', true)), kron(L, L, L) \ a, 1e-13);
check_error('size', 'power of two', @() nufft_fwht(ones(6, 1)));

[k, j] = ndgrid(0:7);
[words, subsets] = deal(randi(99, 8, 2), double(bitand(j, k) == j));
assert(nufft_zeta(words), uint32(subsets * words));
assert(nufft_zeta(words, struct('superset', true)), uint32(subsets' * words));
assert(nufft_zeta(subsets * words, struct('inverse', true)), uint32(words));
for wrong = {0.5, int8(-1), NaN, 2^32}
  check_error('argument', 'a(2) does not fit uint32', @() nufft_zeta([1, wrong{1}]));
end
end

function check_ntt()
a = uint32(randi(16, 8, 1));
[k, j] = ndgrid(0:7);
exact = uint32(mod(mod(2 .^ (j .* k), 17) * double(a), 17));
opts = struct('modulus', 17, 'root', 2, 'bit_reversed', true);
assert(nufft_ntt(a, opts), exact([1 5 3 7 2 6 4 8]));
opts.inverse = true;
assert(nufft_ntt(exact([1 5 3 7 2 6 4 8]), opts), a);
assert(nufft_ntt(uint32([1 2])), uint32([3 998244352]));
prime = intmax('uint64') - (2^32 - 2);
assert(nufft_ntt([1 2], struct('modulus', prime)), [3, prime - 1]);
check_error('argument', 'a(2) is unreduced', @() nufft_ntt([0 17], struct('modulus', 17)));
end
