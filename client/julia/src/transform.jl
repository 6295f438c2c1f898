# The two functions behind all the one-shots. `sizes` is the modes' shape, or type 3's frequencies.

@generated function call_one_shot(::Val{type}, ::Type{T}, vectors, m, axes::NTuple{D}, c, sign, eps,
                                  sizes::Tuple, f, options) where {type,T,D}
    size_types = fieldtypes(sizes)
    types = (Cint, Int64, fill(Ptr{Cvoid}, D)..., Ptr{Cvoid}, Cint, T, size_types..., Ptr{Cvoid},
             Ref{COptions})
    name = Val(Symbol(D, "d", type, "many"))
    return :(ccall(c_function(T, $name), Cint, ($(types...),), vectors, m,
                   $((:(axes[$i]) for i in 1:D)...), c, sign, eps,
                   $((:(sizes[$i]) for i in eachindex(size_types))...), f, options))
end

c_sign(iflag::Real) = Cint(iflag >= 0 ? 1 : -1)

"The size of one vector of `f`."
function f_size(points::NTuple{D,Any}, f, targets) where {D}
    return isempty(targets) ? ntuple(axis -> size(f, axis), D) : (length(targets[1]),)
end

function transform!(kind::Val{type}, points, c, iflag, eps, targets, f; options...) where {type}
    T = precision_of(points..., targets..., c, f)
    sources, frequencies = read_axes(T, "xyz", points), read_axes(T, "stu", targets)
    m, shape = length(points[1]), f_size(points, f, targets)
    vectors, f_vectors = prod(stack_of("c", c, (m,))), prod(stack_of("f", f, shape))
    vectors == f_vectors || throw(DimensionMismatch("c holds $vectors vectors, but f holds $f_vectors"))
    input, output = type == 2 ? (f, c) : (c, f)
    vectors == 0 && return output
    stream = stream_for((output, input, points..., targets...))
    GC.@preserve sources frequencies with_values(T, input, output) do source, target
        c_data, f_data = type == 2 ? (target, source) : (source, target)
        sizes = (shape..., map(address, frequencies)...)
        with_options(stream; options...) do opts
            check(call_one_shot(kind, T, vectors, m, map(address, sources), c_data, c_sign(iflag),
                                eps, sizes, f_data, opts))
        end
    end
end

function transform(kind::Val{type}, points, input, iflag, eps, targets, modes; options...) where {type}
    arrays = (input, points..., targets...)
    E, c_size = Complex{precision_of(arrays...)}, (length(points[1]),)
    if type == 2
        stack = stack_of("f", input, f_size(points, input, ()))
        c = allocate(E, (c_size..., stack...), arrays)
        return transform!(kind, points, c, iflag, eps, (), input; options...)
    end
    all(>=(0), modes) || throw(ArgumentError("the numbers of modes are $modes, but must not be negative"))
    shape = type == 1 ? map(Int, modes) : (length(targets[1]),)
    f = allocate(E, (shape..., stack_of("c", input, c_size)...), arrays)
    return transform!(kind, points, input, iflag, eps, targets, f; options...)
end
