# Finding libnufft, its options and its statuses.

const library = Ref(C_NULL)

# The library beside this package, in a checkout or an installation; else the system's.
function library_path()
    haskey(ENV, "NUFFT_LIBRARY") && return ENV["NUFFT_LIBRARY"]
    name = "libnufft.so.0"
    for folder in ("../../../build/lib", "../../../../lib")
        path = normpath(@__DIR__, folder, name)
        isfile(path) && return path
    end
    return name
end

# Loading waits for the first call, so that packages can be precompiled without the library.
function find_function(name::Symbol)
    library[] == C_NULL && (library[] = Libc.Libdl.dlopen(library_path()))
    return Libc.Libdl.dlsym(library[], name)
end

const Precision = Union{Float32,Float64}

"The C function `nufft<suffix>` or `nufftf<suffix>`."
@generated function c_function(::Type{T}, ::Val{suffix}) where {T<:Precision,suffix}
    return :(find_function($(QuoteNode(Symbol(T == Float32 ? "nufftf" : "nufft", suffix)))))
end

"A failure of libnufft. `status` is a code of `<nufft_status.h>`."
struct NufftError <: Exception
    status::Int
    message::String
end

Base.showerror(io::IO, error::NufftError) = print(io, "NufftError: ", error.message)

const TOLERANCE_WARNING = 1
const BAD_ARGUMENT = 2:4

last_error() = unsafe_string(ccall(find_function(:nufft_last_error), Cstring, ()))

"Throws or logs this thread's last status."
function check(status::Cint)
    status == 0 && return
    message = last_error()
    status == TOLERANCE_WARNING && return @warn message maxlog = 1
    status in BAD_ARGUMENT || throw(NufftError(status, message))
    from_one = index -> string(parse(Int, index) + 1)
    throw(ArgumentError(replace(message, r"(?<=\[)\d+(?=\] is)" => from_one)))
end

# nufft_opts, field for field.
struct COptions
    size::Csize_t
    server::Ptr{UInt8}
    stream::Ptr{Cvoid}
    modeord::Cint
    times::Ptr{Cvoid}
    progress::Ptr{Cvoid}
    progress_context::Ptr{Cvoid}
    request::Ptr{Cvoid}
    spread_only::Cint
    upsampfac::Cdouble
end

# FINUFFT's tuning options, which do not change what is computed.
const TUNING = r"^(spread_.*|debug|showwarn|fftw|nthreads|maxbatchsize|allow_eps_too_small)$"

"Calls `use` with the nufft_opts for these keywords."
function with_options(use, stream; server::AbstractString = "", modeord::Integer = 0,
                      spreadinterponly::Integer = 0, upsampfac::Real = 0, others...)
    for name in keys(others)
        occursin(TUNING, string(name)) || throw(ArgumentError("$name is not an option"))
    end
    spreadinterponly == 0 || get(others, :spread_kerformula, 0) == 0 ||
        throw(ArgumentError("with spreadinterponly, spread_kerformula must be 0"))
    text = String(server)
    GC.@preserve text stream use(Ref(COptions(
        sizeof(COptions), Base.unsafe_convert(Cstring, text), stream_handle(stream), modeord,
        C_NULL, C_NULL, C_NULL, C_NULL, spreadinterponly != 0, upsampfac)))
end
