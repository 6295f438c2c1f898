! Finds a tone in uneven samples with a one-shot, and then another with the same points kept.
!   gfortran PREFIX/share/nufft/fortran/nufft.f90 tones.f90 $(pkg-config --libs nufft)
program tones
  use, intrinsic :: iso_fortran_env, only: real64
  use nufft
  implicit none
  integer, parameter :: points = 1000, modes = 64
  real(real64), target :: x(points)
  complex(real64), target :: c(points), f(-modes/2:modes/2 - 1)
  type(nufft_parameter) :: settings(3)
  type(nufft_handle) :: plan

  call random_number(x)
  x = 2*acos(-1d0)*x
  settings = [nufft_parameter('type', 1), nufft_parameter('tol', 1d-9), nufft_parameter('modes', modes)]

  c = exp(cmplx(0, -3*x, real64))
  call nufft_run('nufft', settings, [nufft_array('x', x), nufft_array('c', c), nufft_array('f', f)])
  print '(a, i0)', 'mode ', maxloc(abs(f)) - 1 + lbound(f)

  call nufft_bind(plan, 'nufft', settings, [nufft_array('x', x)])
  c = exp(cmplx(0, 5*x, real64))
  call nufft_apply(plan, arrays=[nufft_array('c', c), nufft_array('f', f)])
  print '(a, i0)', 'mode ', maxloc(abs(f)) - 1 + lbound(f)
  call nufft_release(plan)
end program
