# Many transforms on the same points, and least squares with them.

"A plan in precision `T`, from [`makeplan`](@ref). One vector of `f` has `N` axes."
struct Plan{T,N,type,real,ragged}
    handle::Handle
    ntrans::Int
    parameters::NamedTuple # of its bind job
    server::String
end

"""
    makeplan(type, n_modes_or_dim, iflag, ntrans, eps; dtype = Float64, ragged = false, options...) -> plan

A transform whose points are sorted once, by [`setpts!`](@ref), for many calls of [`exec`](@ref).
`n_modes_or_dim` is the number of modes on each axis or, for type 3, the number of dimensions. Each
call transforms `ntrans` stacked vectors; if `ragged`, each has points of its own. Tasks that share a
plan take turns.

# Options
- `modeord = 1`: modes in FFT order.
- `real = true`: `c` is real, and `f` has only the modes from 0 to `n ÷ 2` on its first axis.
- `server`: `"ipc://PATH"`, `"tcp://HOST:PORT"` or `"embedded"`, for host arrays.
- `nthreads`: the most threads to use in this process; 0 for the default.
- `spreadinterponly = 1` or `gpu_spreadinterponly = 1`, and `upsampfac`: only spread or interpolate,
  with FINUFFT's or cuFINUFFT's kernel.
- FINUFFT's other tuning options are ignored.
"""
function makeplan(type::Integer, n_modes_or_dim, iflag::Real, ntrans::Integer, eps::Real; dtype::Type{T} = Float64,
                  ragged::Bool = false, server = "", options...) where {T<:Union{Float32,Float64}}
    sizes = Int64[n_modes_or_dim...]
    dim, N = type == 3 ? (only(sizes), 1) : (length(sizes), length(sizes))
    parameters = (; nufft_parameters(type, iflag, eps; modes = type == 3 ? nothing : sizes, options...)...,
                  dim, ragged, vectors = ntrans, precision = T == Float32 ? :single : :double)
    needs_of(job_of(:nufft, (; parameters..., points = 0), (;), NUFFT_NAMES; verb = BIND)) # checks them
    return Plan{T,N,Int(type),get(options, :real, false) != 0,ragged}(Handle(:nufft), ntrans, parameters, server)
end

destroy!(plan::Plan) = destroy!(plan.handle)

"""
    setpts!(plan, x, y = [], z = [], s = [], t = [], u = []; offsets)

Copies the points and, for type 3, the frequencies. Points on a GPU put the plan there; it then
takes strengths from either the GPU or the host.

A ragged plan needs `ntrans + 1` `offsets`, which rise from 0 to the number of points: vector `i` has
the points `offsets[i]+1:offsets[i+1]`. `c` then has one value for each point.
"""
function setpts!(plan::Plan, x, y = [], z = [], s = [], t = [], u = []; offsets = nothing)
    isnothing(offsets) || plan.parameters.ragged || refuse(:offsets, "needs a plan made with ragged = true")
    arrays = (; x = vec(x), map(axis -> isempty(axis) ? nothing : vec(axis), (; y, z, s, t, u))..., offsets)
    perform(job_of(plan.handle, plan.parameters, arrays, NUFFT_NAMES; verb = BIND), plan.server)
    return plan
end

function act(plan::Plan, parameters, arrays)
    if plan.handle.kept[] == C_NULL && !plan.handle.destroyed
        # A deeper mistake comes first, such as a solve with a plan of the wrong type.
        needs_of(job_of(:nufft, (; plan.parameters..., parameters..., points = 0), (;), NUFFT_NAMES))
        refuse(nothing, "the plan has no points; setpts! must succeed first"; status = ERROR_STATE)
    end
    return perform(job_of(plan.handle, (; parameters..., vectors = plan.ntrans), arrays, NUFFT_NAMES))
end

function execute(plan::Plan{T,N,type,real,ragged}, input, output, ::Val{adjoint}) where {T,N,type,real,ragged,adjoint}
    to_points = (type == 2) != adjoint
    result = @something output fresh_result(T, N, to_points, real, ragged, input)
    return last(act(plan, (; adjoint), ends(Val(to_points), Val(N), input, result)))
end

"Transforms `ntrans` vectors: strengths for types 1 and 3, or modes for type 2."
exec(plan::Plan, input) = execute(plan, input, nothing, Val(false))

"As [`exec`](@ref), into `output`."
exec!(plan::Plan, input, output) = execute(plan, input, output, Val(false))

"Applies the conjugate transpose of [`exec`](@ref)."
exec_adjoint(plan::Plan, input) = execute(plan, input, nothing, Val(true))

"As [`exec_adjoint`](@ref), into `output`."
exec_adjoint!(plan::Plan, input, output) = execute(plan, input, output, Val(true))

"""
    solve(plan, c; weights, maps, tikhonov = 0, iterations = 100, rtol)
        -> (; f, converged, iterations, residual, toeplitz)

Finds the modes `f` that minimise `sum(weights .* abs2.(A * f - c)) + tikhonov * sum(abs2, f)`, where
`A` is a type 2 plan's transform, by conjugate gradients from zero. Each of the `ntrans` vectors of `c`
is a problem of its own. Logs a warning if the residual does not reach `rtol`.

- `weights`: one for each point, none negative. By default, those of [`set_weights!`](@ref).
- `maps`: sensitivities of size `(modes..., coils)`. A `c` of size `(points, coils, ...)` is then
  fitted by `A * (maps .* f)`, and `f` has no axis of coils.
- `iterations`: the most to take.
- `rtol`: at least the plan's `eps`, and by default 10 times that. 0 takes every iteration, with no warning.
"""
function solve(plan::Plan{T,N}, c; weights = nothing, maps = nothing, tikhonov = nothing, iterations = nothing,
               rtol = nothing) where {T,N}
    images = Fresh{Complex{T},N + max(ndims(c) - 1 - !isnothing(maps), 0)}()
    arrays = (; c, weights = flat(weights), maps = isnothing(maps) ? nothing : reshape(maps, Val(N + 1)),
              f = images, report = zeros(4))
    (; f) = act(plan, (; action = :solve, tikhonov, iterations, rtol), arrays)
    outcome, taken, residual, toeplitz = arrays.report
    return (; f, converged = outcome == 0, iterations = Int(taken), residual, toeplitz = toeplitz != 0)
end

flat(weights) = isnothing(weights) ? nothing : vec(weights)

"""
    density_weights(plan; iterations = 10)

A positive weight for each point, which makes up for their uneven density: `A' * (weights .* c)` is a
gridded image at the right scale. The plan is of type 1 or 2, and the result is on the host.
"""
density_weights(plan::Plan{T}; iterations = nothing) where {T} =
    act(plan, (; action = :density, iterations), (; weights = Fresh{T,1}())).weights

"""
    set_weights!(plan, weights)

Copies a weight for each point into a type 2 plan, for [`normal`](@ref) and [`solve`](@ref). `nothing`
means ones, as after each `setpts!`.
"""
set_weights!(plan::Plan, weights) = (act(plan, (; action = :weigh), (; weights = flat(weights))); plan)

"""
    normal(plan, f; out)

`A' * (weights .* (A * f))`, where `A` is a type 2 plan's transform and the weights are the plan's.
"""
normal(plan::Plan{T,N}, f; out = Fresh{Complex{T},max(ndims(f), N)}()) where {T,N} =
    act(plan, (; action = :normal), (; f = with_axes(f, Val(N)), g = out)).g
