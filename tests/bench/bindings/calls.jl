# Julia's row of the table that `run` prints.
using Nufftd, Printf

function main(points, calls)
    x = (0:points-1) .^ 2 .% 2π
    c = complex(x)
    plan = setpts!(makeplan(1, points, 1, 1, 1e-6), x)
    one_shot = minimum(@elapsed(nufft1d1(x, c, 1, 1e-6, points)) for _ in 1:calls)
    execute = minimum(@elapsed(exec(plan, c)) for _ in 1:calls)
    @printf("%.1f | %.1f\n", 1e6 * one_shot, 1e6 * execute)
end

main(parse.(Int, ARGS)...)
