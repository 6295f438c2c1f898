# The transforms on regular grids, against their definitions.

dft(n) = [cispi(-2j * k / n) for k in 0:n-1, j in 0:n-1]

@testset "FFTs in $T" for (T, eps) in ((Float32, 1e-6), (Float64, 1e-14))
    a = randn(T, 5, 6, 3)
    planes = reshape(kron(dft(6), dft(5)) * reshape(a, 30, 3), 5, 6, 3)
    whole = reshape(reshape(planes, 30, 3) * dft(3), 5, 6, 3)
    found = @inferred Nufftd.fft(a)
    @test eltype(found) == Complex{T} && agrees(found, whole, eps)
    @test agrees(Nufftd.fft(a; dim = 2, normalize = true), planes / 30, eps)
    @test Nufftd.ifft(found; out = found) === found && agrees(found, a, eps)
    half = Nufftd.rfft(a; dim = 2)
    @test agrees(half, planes[1:3, :, :], eps)
    back = @inferred Nufftd.irfft(half, 5; dim = 2)
    @test eltype(back) == T && agrees(back, a, eps)
    @test agrees(Nufftd.fft(permutedims(a, (3, 1, 2)); components = 3), permutedims(planes, (3, 1, 2)), eps)
    @test_throws "a has the wrong shape" Nufftd.irfft(half, 7; dim = 2)
    @test_throws "must be real" Nufftd.rfft(half)
end

@testset "butterflies" begin
    a, H, M = randn(8, 2), [1 1; 1 -1], randn(2, 2, 3)
    @test agrees(@inferred(Nufftd.fwht(a)), kron(H, H, H) * a, 1e-14)
    @test agrees(Nufftd.fwht(im * a; inverse = true), kron(H, H, H) \ (im * a), 1e-14)
    @test Nufftd.fwht(Float16[1, 2])::Vector{Float16} == Nufftd.fwht(1:2) == [3, -1]
    @test agrees(Nufftd.butterfly(a, M), kron(M[:, :, 3], M[:, :, 2], M[:, :, 1]) * a, 1e-13)
    L = [1 0; 2 1]
    @test agrees(Nufftd.butterfly(a, L; inverse = true), kron(L, L, L) \ a, 1e-13)
    @test_throws "power of two" Nufftd.fwht(ones(6))

    words, subsets = rand(0:99, 8, 2), [j & k == j for k in 0:7, j in 0:7]
    @test Nufftd.zeta(words)::Matrix{UInt32} == subsets * words
    @test Nufftd.zeta(words; superset = true) == subsets' * words
    @test Nufftd.zeta(subsets * words; inverse = true) == words
    @test_throws "integer" Nufftd.zeta([0.5, 1])
end

@testset "the NTT" begin
    exact(a, p, root) = [sum(big(a[j+1]) * powermod(big(root), j * k, p) for j in 0:7) % p for k in 0:7]
    a, p = rand(UInt32(0):UInt32(16), 8), 0xffffffff00000001
    @test Nufftd.ntt(a)::Vector{UInt32} == exact(a, 998244353, powermod(3, 998244352 ÷ 8, 998244353))
    @test Nufftd.ntt(a, p)::Vector{UInt64} == exact(a, p, powermod(big(7), (p - 1) ÷ 8, p))
    spectrum = Nufftd.ntt(a, 17; root = 2, bit_reversed = true)
    @test spectrum == exact(a, 17, 2)[[1, 5, 3, 7, 2, 6, 4, 8]]
    @test Nufftd.ntt(spectrum, 17; root = 2, bit_reversed = true, inverse = true) == a
end
