"Lets every call take `CuArray`s, with no copy, on the task's stream."
module NufftdCUDAExt

using CUDA: CUDA, AnyCuArray, CuArray, CuStream
using Nufftd: Nufftd

Nufftd.dense(::Type{E}, array::CuArray{E}) where {E} = array
Nufftd.dense(::Type{E}, array::AnyCuArray) where {E} = similar(array, E) .= array
Nufftd.address(array::CuArray) = Ptr{Cvoid}(UInt(pointer(array)))
Nufftd.on_gpu(::AnyCuArray) = true
Nufftd.current_stream(::AnyCuArray) = CUDA.stream()
Nufftd.stream_handle(stream::CuStream) = Ptr{Cvoid}(stream.handle)
Nufftd.wait_for(stream::CuStream) = CUDA.synchronize(stream)

end
