# Least squares with a type 2 plan.

# nufft_solve_opts and nufft_solve_report, field for field.
struct CSolveOptions
    size::Csize_t
    weights::Ptr{Cvoid}
    maps::Ptr{Cvoid}
    coils::Cint
    iterations::Cint
    tikhonov::Cdouble
    rtol::Cdouble
end

struct CSolveReport
    size::Csize_t
    converged::Cint
    iterations::Cint
    residual::Cdouble
    toeplitz::Cint
end

read_weights(::Plan, ::Nothing) = nothing
function read_weights(plan::Plan{T}, weights) where {T}
    eltype(weights) <: Complex && throw(ArgumentError("weights is complex, but must be real"))
    length(weights) == plan.c_size[1] || throw(DimensionMismatch(
        "weights has $(length(weights)) entries, but there are $(plan.c_size[1]) points"))
    return dense(T, weights)
end

read_maps(::Plan, ::Nothing, c) = nothing
function read_maps(plan::Plan{T}, maps, c) where {T}
    coils = prod(stack_of("maps", maps, plan.f_size))
    coils == size(c, 2) || throw(DimensionMismatch("maps has $coils coils, but size(c, 2) is $(size(c, 2))"))
    return dense(Complex{T}, maps)
end

"""
    solve(plan, c; weights, maps, tikhonov = 0, iterations = 100, rtol)
        -> (; f, converged, iterations, residual, toeplitz)

Finds the modes `f` that minimise `sum(weights .* abs2.(A * f - c)) + tikhonov * sum(abs2, f)`, where
`A` is a type 2 plan's transform, by conjugate gradients from zero. Each of the `ntrans` vectors of `c`
is a problem of its own. Logs a warning if the residual does not reach `rtol`.

- `weights`: one for each point, none negative.
- `maps`: sensitivities of size `(modes..., coils)`. A `c` of size `(points, coils, ...)` is then
  fitted by `A * (maps .* f)`, and `f` has no axis of coils.
- `iterations`: the most to take.
- `rtol`: at least the plan's `eps`, and by default 10 times that.
"""
function solve(plan::Plan{T}, c; weights = nothing, maps = nothing, tikhonov::Real = 0,
               iterations::Integer = 100, rtol::Real = 0) where {T}
    inputs = filter(!isnothing, (c, maps, weights))
    at(array) = isnothing(array) ? C_NULL : address(array)
    @lock plan.lock begin
        prepare(plan, inputs)
        plan.type == 2 || throw(ArgumentError("the plan is of type $(plan.type), but must be of type 2"))
        require_points(plan)
        stack = checked_stack(plan, "input", c, plan.c_size)
        dense_weights, dense_maps = read_weights(plan, weights), read_maps(plan, maps, c)
        f = allocate(Complex{T}, (plan.f_size..., stack[(isnothing(maps) ? 1 : 2):end]...), inputs)
        report = Ref(CSolveReport(sizeof(CSolveReport), 0, 0, 0, 0))
        GC.@preserve dense_weights dense_maps with_values(T, c, f) do source, target
            options = CSolveOptions(sizeof(CSolveOptions), at(dense_weights), at(dense_maps),
                                    isnothing(maps) ? 0 : size(c, 2), iterations, tikhonov, rtol)
            status = ccall(c_function(T, Val(:_solve)), Cint,
                           (Ptr{Cvoid}, Ptr{Cvoid}, Ptr{Cvoid}, Ref{CSolveOptions}, Ref{CSolveReport}),
                           plan.handle, source, target, options, report)
            status == TOLERANCE_WARNING ? (@warn last_error()) : check(status)
        end
        found = report[]
        return (; f, converged = found.converged != 0, iterations = Int(found.iterations),
                found.residual, toeplitz = found.toeplitz != 0)
    end
end
