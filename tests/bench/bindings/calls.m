% Octave's row of the table that `run` prints.
points = str2double(argv(){end - 1});
calls = str2double(argv(){end});
x = mod((0:points - 1)' .^ 2, 2 * pi);
c = x + 1i;
plan = nufft_plan(1, points, 1, 1, 1e-6);
plan.setpts(x);
least = [Inf, Inf];
for call = 1:calls
  tic; f = nufft1d1(x, c, 1, 1e-6, points); least(1) = min(least(1), toc);
end
for call = 1:calls
  tic; f = plan.execute(c); least(2) = min(least(2), toc);
end
printf('%.1f | %.1f\n', 1e6 * least);
