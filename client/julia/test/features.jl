# Real data, ragged batches, weights and the generic call, against direct sums.

"The matrix of a 2D type 1 transform with the sign +."
type_1(x, y, k1, k2) = [cis(k[1] * p[1] + k[2] * p[2]) for k in vec(collect(Iterators.product(k1, k2))), p in zip(x, y)]

@testset "real data with $n modes" for n in (6, 7)
    x, y, c, f = 6rand(30), 6rand(30), randn(30, 2), randn(ComplexF64, 4, 5, 2)
    matrix = type_1(x, y, 0:3, -2:2)
    counted = [k == 0 || 2k == n ? 1 : 2 for k in 0:3] .* f
    to_f, to_c = reshape(matrix * c, 4, 5, 2), real(matrix' * reshape(counted, 20, 2))
    @test agrees(nufft2d1(x, y, c, 1, 1e-9, n, 5; real = true), to_f, 1e-9)
    found = nufft2d2(x, y, -1, 1e-9, f; real = true, modes = isodd(n) ? (n, 5) : nothing)
    @test eltype(found) == Float64 && agrees(found, to_c, 1e-9)
    plan = setpts!(makeplan(1, [n, 5], 1, 2, 1e-9; real = true), x, y)
    @test agrees(@inferred(exec(plan, c)), to_f, 1e-9)
    @test agrees(@inferred(exec_adjoint(plan, f)), to_c, 1e-9)
    @test_throws "c is complex128, but must be real" exec(plan, im * c)
end

@testset "ragged batches" begin
    x, y, c, f = 6rand(30), 6rand(30), randn(ComplexF64, 30), randn(ComplexF64, 4, 5, 3)
    offsets, sets = [0, 12, 12, 30], (1:12, 13:12, 13:30)
    matrices = [type_1(x[set], y[set], -2:1, -2:2) for set in sets]
    to_f = reshape(stack(matrices[i] * c[sets[i]] for i in 1:3), 4, 5, 3)
    to_c = reduce(vcat, matrices[i]' * vec(f[:, :, i]) for i in 1:3)
    @test agrees(@inferred(nufft2d1(x, y, c, 1, 1e-9, 4, 5; offsets)), to_f, 1e-9)
    @test agrees(nufft2d2(x, y, -1, 1e-9, f; offsets), to_c, 1e-9)
    plan = setpts!(makeplan(1, [4, 5], 1, 3, 1e-9; ragged = true), x, y; offsets)
    @test agrees(@inferred(exec(plan, c)), to_f, 1e-9)
    @test agrees(exec_adjoint(plan, f), to_c, 1e-9)
    @test_throws "offsets[4] is 29" setpts!(plan, x, y; offsets = [0, 12, 12, 29])
    @test_throws "offsets is missing" setpts!(plan, x, y)
    @test_throws "ragged = true" setpts!(makeplan(1, [4, 5], 1, 3, 1e-9), x, y; offsets)
end

@testset "weights and the normal operator" begin
    x, y, weights, f = 6rand(60), 6rand(60), rand(60), randn(ComplexF64, 4, 5)
    A = type_1(x, y, -2:1, -2:2)'
    plan = setpts!(makeplan(2, [4, 5], -1, 1, 1e-9), x, y)
    set_weights!(plan, weights)
    @test agrees(@inferred(normal(plan, f)), reshape(A' * (weights .* (A * vec(f))), 4, 5), 1e-8)
    c = randn(ComplexF64, 60)
    @test agrees(@inferred(solve(plan, c)).f, reshape((A' * (weights .* A)) \ (A' * (weights .* c)), 4, 5), 1e-6)
    out = similar(f)
    @test normal(set_weights!(plan, nothing), f; out) === out && agrees(out, reshape(A'A * vec(f), 4, 5), 1e-8)

    # Three points that coincide share the weight that each of the others has alone.
    plan = setpts!(makeplan(1, 8, 1, 1, 1e-9), 2π / 8 * [0, 0, 0:7...])
    @test agrees(@inferred(density_weights(plan)), [fill(1 / 24, 3); fill(1 / 8, 7)], 1e-6)
    @test_throws "iterations is 0" density_weights(plan; iterations = 0)
end

@testset "spread-only kernels" begin
    ours, theirs = (nufft1d1([0], [1], 1, 1e-6, 32; name => 1) for name in (:spreadinterponly, :gpu_spreadinterponly))
    @test isapprox(theirs[17], 1; atol = 1e-5) && theirs[1] == 0 && !isapprox(ours, theirs; atol = 1e-4)
end

@testset "the compiler knows a result's type" begin
    x, c = rand(Float32, 5), rand(ComplexF32, 5, 2)
    @test @inferred(nufft2d1(x, x, c, 1, 1e-5, 4, 3; modeord = 1)) isa Array{ComplexF32,3}
    @test @inferred(nufft2d2(x, 1:5, 1, 1e-5, ones(4, 3))) isa Vector{ComplexF64}
    @test @inferred(nufft1d3(x, c, 1, 1e-5, x)) isa Matrix{ComplexF32}
    @test @inferred(nufft1d1!(x, c, 1, 1e-5, zeros(ComplexF32, 4, 2))) isa Matrix{ComplexF32}
end

@testset "any operator by name" begin
    x, y, c = 6rand(Float32, 30), 6rand(Float32, 30), randn(30, 2)
    matrix = type_1(Float64.(x), Float64.(y), -2:1, -2:2)
    parameters, exact = (type = 1, tol = 1e-9, modes = (4, 5)), reshape(matrix * c, 4, 5, 2)
    needs = Nufftd.describe("nufft", parameters, (; x, y, c))
    @test keys(needs) == (:x, :y, :c, :f)
    @test needs.x == (eltype = Float64, size = (30,), output = false, exact = true, host = false)
    @test needs.f == (eltype = ComplexF64, size = (4, 5, 2), output = true, exact = false, host = false)
    outputs = Nufftd.call("nufft", parameters, (; x, y, c))
    @test keys(outputs) == (:f,) && agrees(outputs.f, exact, 1e-9)
    f = zero(exact)
    given = Dict("x" => x, "y" => y, "c" => c, "f" => f)
    @test Nufftd.call(:nufft, Dict("type" => 1, "tol" => "1e-9"), given; server = "embedded").f === f
    @test agrees(f, exact, 1e-9)

    handle = Nufftd.bind("nufft", (type = 2, sign = -1, tol = 1e-9, modes = [4, 5], precision = "double"), (; x, y))
    @test Nufftd.describe(handle, (;), (; f)).c.size == (30, 2)
    @test agrees(Nufftd.apply(handle, (adjoint = true,), (; c)).f, exact, 1e-9)
    solved = Nufftd.apply(handle, (action = "solve", rtol = 0, iterations = 3), (; c))
    @test keys(solved) == (:f, :report) && solved.report[2] == 3
    @test_throws "tol is fixed by bind" Nufftd.apply(handle, (tol = 1e-3,), (; f))
    destroy!(handle)
    @test_throws "destroyed" Nufftd.apply(handle, (;), (; f))

    @test_throws "there is no operator \"dct\"" Nufftd.call("dct", (;), (;))
    @test_throws "c is missing" Nufftd.call("nufft", parameters, (x = [0.0], y = [0.0]))
    @test_throws "tol is a ComplexF64" Nufftd.call("nufft", (; parameters..., tol = 1.0im), (; x, y, c))
end
