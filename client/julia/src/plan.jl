# Many transforms on the same points.

"A plan in precision `T`, from [`makeplan`](@ref). One vector of `f` has `N` axes."
mutable struct Plan{T<:Precision,N}
    handle::Ptr{Cvoid}
    const type::Int
    const dim::Int
    const ntrans::Int
    const lock::ReentrantLock
    c_size::Tuple{Int}
    f_size::NTuple{N,Int}
    has_points::Bool
    stream::Any # the last that it used, or nothing
end

"""
    makeplan(type, n_modes_or_dim, iflag, ntrans, eps; dtype = Float64, options...) -> plan

A transform whose points are sorted once, by [`setpts!`](@ref), for many calls of [`exec`](@ref).
`n_modes_or_dim` is the number of modes on each axis or, for type 3, the number of dimensions. Each
call transforms `ntrans` stacked vectors. Tasks that share a plan take turns.

# Options
- `modeord = 1`: modes in FFT order.
- `server`: `"ipc://PATH"`, `"tcp://HOST:PORT"` or `"embedded"`, for host arrays.
- `spreadinterponly = 1`, `upsampfac`: only spread or interpolate, with FINUFFT's kernel.
- FINUFFT's tuning options are ignored.
"""
function makeplan(type::Integer, n_modes_or_dim, iflag::Real, ntrans::Integer, eps::Real;
                  dtype::Type{T} = Float64, options...) where {T<:Precision}
    modes = Int64[n_modes_or_dim...]
    dim = type == 3 ? only(modes) : length(modes)
    shape = type == 3 ? (0,) : Tuple(modes)
    handle = Ref(C_NULL)
    with_options(nothing; options...) do opts
        check(call_makeplan(T, type, dim, modes, c_sign(iflag), ntrans, eps, handle, opts))
    end
    plan = Plan{T,length(shape)}(handle[], type, dim, ntrans, ReentrantLock(), (0,), shape, false, nothing)
    return finalizer(release, plan)
end

# ccall needs the tolerance's type written out.
for T in (Float32, Float64)
    @eval call_makeplan(::Type{$T}, type, dim, modes, sign, ntrans, eps, handle, opts) = ccall(
        c_function($T, Val(:_makeplan)), Cint,
        (Cint, Cint, Ptr{Int64}, Cint, Cint, $T, Ref{Ptr{Cvoid}}, Ref{COptions}),
        type, dim, modes, sign, ntrans, eps, handle, opts)
end

function release(plan::Plan{T}) where {T}
    ccall(c_function(T, Val(:_destroy)), Cint, (Ptr{Cvoid},), plan.handle)
    plan.handle = C_NULL
    keep_stream(plan, nothing)
end

# A copy would share the handle, and go on using it after it was freed.
Base.deepcopy_internal(::Plan, ::IdDict) = throw(ArgumentError("a plan cannot be copied; make another"))

"Frees the plan now. The garbage collector would do so later."
destroy!(plan::Plan) = @lock plan.lock release(plan)

# Finalizers run in any order, so a field alone would not keep the stream alive for `release`.
function keep_stream(plan::Plan, stream)
    isnothing(stream) || Base.preserve_handle(stream)
    isnothing(plan.stream) || Base.unpreserve_handle(plan.stream)
    plan.stream = stream
    return nothing
end

# Checks that the plan is alive, and moves it to the current stream if an array is on a GPU.
function prepare(plan::Plan{T}, arrays) where {T}
    plan.handle == C_NULL && throw(ArgumentError("the plan has been destroyed"))
    stream = stream_for(arrays)
    (isnothing(stream) || stream === plan.stream) && return
    wait_for(plan.stream)
    check(ccall(c_function(T, Val(:_set_stream)), Cint, (Ptr{Cvoid}, Ptr{Cvoid}), plan.handle, stream_handle(stream)))
    keep_stream(plan, stream)
end

function plan_axes(plan::Plan{T}, names, axes, count) where {T}
    for (axis, (name, array)) in enumerate(zip(names, axes))
        isempty(array) && continue
        axis <= count || throw(ArgumentError("a $(plan.dim)D plan of type $(plan.type) takes no $name"))
        T == Float32 && eltype(array) == Float64 && throw(ArgumentError(
            "$name holds Float64, and rounding it would lose accuracy; convert it, or make a Float64 plan"))
    end
    return read_axes(T, names, axes[1:count])
end

"""
    setpts!(plan, x, y = [], z = [], s = [], t = [], u = [])

Copies the points and, for type 3, the frequencies. Points on a GPU put the plan there; it then
takes strengths from either the GPU or the host.
"""
function setpts!(plan::Plan{T}, x, y = T[], z = T[], s = T[], t = T[], u = T[]) where {T}
    sources = plan_axes(plan, "xyz", (x, y, z), plan.dim)
    targets = plan_axes(plan, "stu", (s, t, u), plan.type == 3 ? plan.dim : 0)
    at(axes, i) = i <= length(axes) ? address(axes[i]) : C_NULL
    @lock plan.lock begin
        prepare(plan, (sources..., targets...))
        plan.has_points = false
        check(GC.@preserve sources targets ccall(
            c_function(T, Val(:_setpts)), Cint,
            (Ptr{Cvoid}, Int64, Ptr{Cvoid}, Ptr{Cvoid}, Ptr{Cvoid}, Int64, Ptr{Cvoid}, Ptr{Cvoid}, Ptr{Cvoid}),
            plan.handle, length(x), at(sources, 1), at(sources, 2), at(sources, 3),
            length(s), at(targets, 1), at(targets, 2), at(targets, 3)))
        plan.c_size = (length(x),)
        plan.type == 3 && (plan.f_size = (length(s),))
        plan.has_points = true
    end
    return plan
end

require_points(plan::Plan) =
    plan.has_points || throw(ArgumentError("the plan has no points; setpts! must succeed first"))

function checked_stack(plan::Plan, name, array, vector)
    stack = stack_of(name, array, vector)
    prod(stack) == plan.ntrans || throw(DimensionMismatch(
        "the $name holds $(prod(stack)) vectors, but ntrans is $(plan.ntrans)"))
    return stack
end

function apply!(plan::Plan{T}, input, output, adjoint::Bool) where {T}
    @lock plan.lock begin
        prepare(plan, isnothing(output) ? (input,) : (input, output))
        require_points(plan)
        writes_c = (plan.type == 2) != adjoint
        from, to = writes_c ? (plan.f_size, plan.c_size) : (plan.c_size, plan.f_size)
        stack = checked_stack(plan, "input", input, from)
        result = isnothing(output) ? allocate(Complex{T}, (to..., stack...), (input,)) : output
        checked_stack(plan, "output", result, to)
        execute = adjoint ? c_function(T, Val(:_execute_adjoint)) : c_function(T, Val(:_execute))
        with_values(T, input, result) do source, target
            c, f = writes_c ? (target, source) : (source, target)
            status = ccall(execute, Cint, (Ptr{Cvoid}, Ptr{Cvoid}, Ptr{Cvoid}), plan.handle, c, f)
            status == TOLERANCE_WARNING || check(status) # makeplan has warned
        end
    end
end

"Transforms `ntrans` vectors: strengths for types 1 and 3, or modes for type 2."
exec(plan::Plan, input) = apply!(plan, input, nothing, false)

"As [`exec`](@ref), into `output`."
exec!(plan::Plan, input, output) = apply!(plan, input, output, false)

"Applies the conjugate transpose of [`exec`](@ref)."
exec_adjoint(plan::Plan, input) = apply!(plan, input, nothing, true)

"As [`exec_adjoint`](@ref), into `output`."
exec_adjoint!(plan::Plan, input, output) = apply!(plan, input, output, true)
