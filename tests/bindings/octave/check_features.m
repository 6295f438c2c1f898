function check_features()
% Real data, ragged batches, weights and the generic call, against direct sums.
check_real(6);
check_real(7);
check_ragged();
check_weights();
check_generic();
end

function matrix = type_1(x, y, k1, k2)
[k1, k2] = ndgrid(k1, k2);
matrix = exp(1i * (k1(:) * x(:)' + k2(:) * y(:)'));
end

function values = draw(varargin)
values = complex(randn(varargin{:}), randn(varargin{:}));
end

function check_real(n)
[x, y, c, f] = deal(6 * rand(30, 1), 6 * rand(30, 1), randn(30, 2), draw(4, 5, 2));
matrix = type_1(x, y, 0:3, -2:2);
counted = [1; 2; 2; 1 + mod(n, 2)] .* f;
to_f = reshape(matrix * c, 4, 5, 2);
to_c = real(matrix' * reshape(counted, 20, 2));
opts = struct('real', true);
check_close(nufft2d1(x, y, c, 1, 1e-9, n, 5, opts), to_f, 1e-9);
plan = nufft_plan(1, [n 5], 1, 2, 1e-9, opts);
plan.setpts(x, y);
check_close(plan.execute(c), to_f, 1e-9);
check_close(plan.execute_adjoint(f), to_c, 1e-9);
check_error('argument', 'must be real', @() plan.execute(1i * c));
if mod(n, 2), opts.modes = [n 5]; end
found = nufft2d2(x, y, -1, 1e-9, f, opts);
assert(isreal(found));
check_close(found, to_c, 1e-9);
end

function check_ragged()
[x, y, c, f] = deal(6 * rand(30, 1), 6 * rand(30, 1), draw(30, 1), draw(4, 5, 3));
opts = struct('offsets', cumsum([0 12 0 18]));
matrix = blkdiag(type_1(x(1:12), y(1:12), -2:1, -2:2), zeros(20, 0), type_1(x(13:30), y(13:30), -2:1, -2:2));
check_close(nufft2d1(x, y, c, 1, 1e-9, 4, 5, opts), reshape(matrix * c, 4, 5, 3), 1e-9);
check_close(nufft2d2(x, y, -1, 1e-9, f, opts), matrix' * f(:), 1e-9);
plan = nufft_plan(1, [4 5], 1, 3, 1e-9);
plan.setpts(x, y, opts);
check_close(plan.execute(c.'), reshape(matrix * c, 4, 5, 3), 1e-9);
check_close(plan.execute_adjoint(f), matrix' * f(:), 1e-9);
check_error('argument', 'offsets(4) is 29', @() plan.setpts(x, y, struct('offsets', [0 12 12 29])));
check_error('argument', 'offsets(2) does not fit uint64', @() plan.setpts(x, y, struct('offsets', [0 0.5 1 30])));
end

function check_weights()
[x, y, weights, c, f] = deal(6 * rand(60, 1), 6 * rand(60, 1), rand(60, 1), draw(60, 1), draw(4, 5));
A = type_1(x, y, -2:1, -2:2)';
plan = nufft_plan(2, [4 5], -1, 1, 1e-9);
plan.setpts(x, y);
plan.set_weights(weights');
check_close(plan.normal(f), reshape(A' * (weights .* (A * f(:))), 4, 5), 1e-8);
check_close(plan.solve(c), reshape((A' * (weights .* A)) \ (A' * (weights .* c)), 4, 5), 1e-6);
plan.set_weights([]);
check_close(plan.normal(f), reshape(A' * A * f(:), 4, 5), 1e-8);

% Three points that coincide share the weight that each of the others has alone.
plan = nufft_plan(1, 8, 1, 1, 1e-9);
plan.setpts(2 * pi / 8 * [0, 0, 0:7]);
check_close(plan.density_weights(), [ones(3, 1) / 24; ones(7, 1) / 8], 1e-6);
check_error('argument', 'iterations is 0', @() plan.density_weights(0));
end

function check_generic()
[x, y, c] = deal(6 * rand(30, 1, 'single'), 6 * rand(30, 1, 'single'), draw(30, 2));
exact = reshape(type_1(double(x), double(y), -2:1, -2:2) * c, 4, 5, 2);
parameters = struct('type', 1, 'tol', '1e-9', 'modes', [4 5], 'server', 'embedded');
arrays = struct('x', x, 'y', y, 'c', c);
needs = nufft_describe('nufft', parameters, arrays);
assert(fieldnames(needs), {'x'; 'y'; 'c'; 'f'});
assert(needs.x, struct('size', [30 1], 'class', 'double', 'complex', false, 'output', false, 'exact', true));
assert(needs.f, struct('size', [4 5 2], 'class', 'double', 'complex', true, 'output', true, 'exact', false));
outputs = nufft_call('nufft', parameters, arrays);
assert(fieldnames(outputs), {'f'});
check_close(outputs.f, exact, 1e-9);

parameters = struct('type', 2, 'sign', -1, 'tol', 1e-9, 'modes', [4 5], 'precision', 'double');
bound = nufft_bind('nufft', parameters, struct('x', x, 'y', y));
assert(bound.describe([], struct('f', exact)).c.size, [30 2]);
check_close(bound.apply(struct('adjoint', true), struct('c', c)).f, exact, 1e-9);
solved = bound.apply(struct('action', 'solve', 'rtol', 0, 'iterations', 3), struct('c', c));
assert(fieldnames(solved), {'f'; 'report'});
assert(solved.report(2), 3);
check_error('argument', 'tol is fixed by bind', @() bound.apply(struct('tol', 1e-3), struct('f', exact)));
delete(bound);
check_error('state', 'deleted', @() bound.apply([], struct('f', exact)));

check_error('argument', 'there is no operator "dct"', @() nufft_call('dct', [], []));
check_error('argument', 'f is missing', @() nufft_call('nufft', parameters, struct('x', x, 'y', y)));
check_error('argument', '16 bits', @() nufft_call('fft', struct('type', 'float16'), struct('input', [1; 2])));
end
