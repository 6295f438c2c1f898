# Arrays as libnufft needs them. The CUDA extension adds a method to each of the first six functions.

"`array` itself if it is dense with elements of type `E`, else such a copy on the same device."
dense(::Type{E}, array::AbstractArray) where {E} = convert(Array{E}, array)
dense(::Type{E}, array::Base.FastContiguousSubArray{E,N,<:Array}) where {E,N} = array

address(array::AbstractArray) = Ptr{Cvoid}(pointer(array))
on_gpu(::AbstractArray) = false

"The current stream, given an array on a GPU."
function current_stream end
stream_handle(::Nothing) = C_NULL
wait_for(::Nothing) = nothing

function stream_for(arrays::Tuple)
    isempty(arrays) && return nothing
    return on_gpu(first(arrays)) ? current_stream(first(arrays)) : stream_for(Base.tail(arrays))
end

# Faulting in a new result's small pages would add a third to a large transform's time.
function prefer_huge_pages(array::Array)
    huge_page, MADV_HUGEPAGE = 2 << 20, 14
    if Sys.islinux() && sizeof(array) >= 2huge_page
        skipped = -UInt(pointer(array)) % huge_page
        GC.@preserve array ccall(:madvise, Cint, (Ptr{Cvoid}, Csize_t, Cint),
                                 pointer(array) + skipped, sizeof(array) - skipped, MADV_HUGEPAGE)
    end
    return array
end

"A new array, on the GPU if any of `models` is."
function allocate(::Type{E}, sizes, models::Tuple) where {E}
    isempty(models) && return prefer_huge_pages(Array{E}(undef, sizes))
    return on_gpu(first(models)) ? similar(first(models), E, sizes) : allocate(E, sizes, Base.tail(models))
end

"Float32 if every array is in single precision, else Float64."
function precision_of(arrays...)
    is_single = array -> eltype(array) <: Union{Float16,Float32,ComplexF16,ComplexF32}
    return all(map(is_single, arrays)) ? Float32 : Float64
end

"Dense coordinates of one length."
function read_axes(::Type{T}, names, axes::Tuple) where {T}
    for (name, axis) in zip(names, axes)
        eltype(axis) <: Complex && throw(ArgumentError("$name is complex, but must be real"))
        length(axis) == length(axes[1]) || throw(DimensionMismatch(
            "$name has $(length(axis)) entries, but $(names[1]) has $(length(axes[1]))"))
    end
    return map(axis -> dense(T, axis), axes)
end

"The sizes that follow those of one vector, which make the stack."
function stack_of(name, array, vector::NTuple{N,Int}) where {N}
    ntuple(axis -> size(array, axis), N) == vector || throw(DimensionMismatch(
        "$name has size $(size(array)), but its size must start with $vector"))
    return size(array)[N+1:end]
end

"Calls `use` with the addresses of `input` and `output`, through copies if they are not dense."
function with_values(use, ::Type{T}, input, output) where {T}
    eltype(output) == Complex{T} || throw(ArgumentError(
        "the output holds $(eltype(output)), but these arguments give $(Complex{T})"))
    source, target = dense(Complex{T}, input), dense(Complex{T}, output)
    GC.@preserve source target use(address(source), address(target))
    target === output || copyto!(output, target)
    return output
end
