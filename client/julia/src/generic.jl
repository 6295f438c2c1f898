# Any operator by name. These names are common elsewhere, so none is exported.

"""
    Nufftd.describe(operator or handle, parameters, arrays) -> needs

What [`Nufftd.call`](@ref) or [`Nufftd.apply`](@ref) would take and give, without running it. For each
array, `needs` has its `eltype` and `size`, and says whether it is an `output`, whether a conversion
must keep its values `exact`, and whether it belongs on the `host`.
"""
function describe(target, parameters, arrays)
    job = job_of(target, parameters, arrays)
    needs = take_turn((handle, _) -> needs_of(job, handle[]), job.target, nothing)
    return NamedTuple(name_of(need) => (; eltype = element_of(need), size = size_of(need), output = has(need, OUTPUT),
                                        exact = has(need, EXACT), host = has(need, HOST)) for need in needs)
end

"""
    Nufftd.call(operator, parameters, arrays; server = "") -> outputs

Runs any operator of the engine, and gives its outputs as a named tuple. `parameters` and `arrays` are
named tuples or dictionaries, with the job's own names. An array's size is the job's shape reversed.
Inputs are converted, and an output that is among the arrays is filled.

    (; f) = Nufftd.call("nufft", (type = 1, tol = 1e-9, modes = 64), (; x, c))

See also [`Nufftd.describe`](@ref) and [`Nufftd.bind`](@ref).
"""
function call(target, parameters, arrays; server = "")
    given = present(arrays)
    wanted = [name => need for (name, need) in pairs(describe(target, parameters, given)) if need.output]
    fresh = (name => allocate(need.eltype, need.size, need.host ? nothing : find_gpu(values(given)))
             for (name, need) in wanted if !haskey(given, name))
    return perform(job_of(target, parameters, (; given..., fresh...)), server)[first.(wanted)]
end

"""
    Nufftd.bind(operator, parameters, arrays; server = "") -> handle

Copies an operator's lasting arrays, such as a NUFFT's points, for many calls of
[`Nufftd.apply`](@ref). The arguments are those of [`Nufftd.call`](@ref).
"""
function bind(operator, parameters, arrays; server = "")
    handle = Handle(operator)
    perform(job_of(handle, parameters, arrays; verb = BIND), server)
    return handle
end

"""
    Nufftd.apply(handle, parameters, arrays) -> outputs

As [`Nufftd.call`](@ref), with the parameters and arrays that were bound.
"""
apply(handle::Handle, parameters, arrays) = call(handle, parameters, arrays)
