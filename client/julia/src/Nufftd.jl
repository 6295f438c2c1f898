"""
Fast non-uniform FFTs, run by the nufftd daemon or, if there is none, inside this process.

    type 1   f[k] = sum_j c[j] exp(±i k⋅x[j])     k from -(n÷2) to (n-1)÷2 on each axis
    type 2   c[j] = sum_k f[k] exp(±i k⋅x[j])
    type 3   f[k] = sum_j c[j] exp(±i s[k]⋅x[j])

See [`nufft1d1`](@ref) for the one-shots, [`makeplan`](@ref) for plans, [`Nufftd.fft`](@ref) for
regular grids and [`Nufftd.call`](@ref) for any operator by name. With CUDA.jl loaded, any array may
be a `CuArray`.
"""
module Nufftd

export NufftError, makeplan, setpts!, exec, exec!, exec_adjoint, exec_adjoint!, destroy!
export solve, normal, set_weights!, density_weights

include("library.jl")
include("errors.jl")
include("arrays.jl")
include("handle.jl")
include("jobs.jl")
include("generic.jl")
include("one_shots.jl")
include("plan.jl")
include("grids.jl")

end
