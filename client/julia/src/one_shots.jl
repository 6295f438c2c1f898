# nufft1d1 to nufft3d3, and their forms that fill an array, with the arguments of FINUFFT.jl.

const ONE_SHOT_HELP = """
`iflag` is the sign in the exponent, and `eps` the relative error allowed. Further axes of `c` and `f`
make a stack of transforms. The precision is `Float32` if every array's is, and otherwise `Float64`.
The keywords are those of [`makeplan`](@ref), without `dtype`.
"""

for dim in 1:3, type in 1:3
    name, name! = Symbol("nufft$(dim)d$type"), Symbol("nufft$(dim)d$(type)!")
    points = (:x, :y, :z)[1:dim]
    targets = type == 3 ? (:s, :t, :u)[1:dim] : ()
    modes = type == 1 ? (:ms, :mt, :mu)[1:dim] : ()
    input = type == 2 ? :f : :c
    arguments = type == 2 ? (points..., :iflag, :eps, :f) : (points..., :c, :iflag, :eps, modes..., targets...)
    arguments! = (points..., :c, :iflag, :eps, targets..., :f)
    purpose = ("points to modes", "modes to points", "points to frequencies")[type]
    help = """
        $name($(join(arguments, ", "))) -> $(type == 2 ? :c : :f)
        $(name!)($(join(arguments!, ", ")))

    The $(dim)D transform of type $type, from $purpose.

    $ONE_SHOT_HELP"""
    @eval begin
        export $name, $name!
        @doc $help $name($(arguments...); options...) = transform(
            Val($type), ($(points...),), $input, iflag, eps, ($(targets...),), ($(modes...),); options...)
        @doc $help $name!($(arguments!...); options...) = transform!(
            Val($type), ($(points...),), c, iflag, eps, ($(targets...),), f; options...)
    end
end
