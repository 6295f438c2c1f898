"""
Fast non-uniform FFTs, run by the nufftd daemon or, if there is none, inside this process.

    type 1   f[k] = sum_j c[j] exp(±i k⋅x[j])     k from -(n÷2) to (n-1)÷2 on each axis
    type 2   c[j] = sum_k f[k] exp(±i k⋅x[j])
    type 3   f[k] = sum_j c[j] exp(±i s[k]⋅x[j])

See [`nufft1d1`](@ref) for the one-shots and [`makeplan`](@ref) for plans. With CUDA.jl loaded, any
array may be a `CuArray`.
"""
module Nufftd

export NufftError, makeplan, setpts!, exec, exec!, exec_adjoint, exec_adjoint!, solve, destroy!

include("library.jl")
include("arrays.jl")
include("transform.jl")
include("one_shots.jl")
include("plan.jl")
include("solve.jl")

end
