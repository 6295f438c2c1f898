function check_close(got, exact, tol)
assert(size(got), size(exact));
assert(norm(got(:) - exact(:)) <= 4 * tol * norm(exact(:)));
end
