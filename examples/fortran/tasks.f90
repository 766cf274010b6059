! The patch functions: one that is new, and one that drives the loop of heat.f.
module tasks
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  use selvedge
  implicit none
contains

  integer(c_int) function warm_up(patch) result(status) bind(c)
    type(slv_patch), intent(in) :: patch
    real(c_double), parameter :: pi = 3.141592653589793_c_double
    real(c_double), pointer :: u(:, :, :)
    integer :: lo(3), hi(3), i, j, k

    status = slv_ok
    call slv_get(patch, 0, u, status)
    if (status /= slv_ok) return
    call slv_bounds(patch, lo, hi)
    do k = lo(3), hi(3)
      do j = lo(2), hi(2)
        do i = lo(1), hi(1)
          u(i, j, k) = sin(pi * slv_position(patch, 0, i)) * sin(pi * slv_position(patch, 1, j)) &
                       * sin(pi * slv_position(patch, 2, k))
        end do
      end do
    end do
  end function

  integer(c_int) function diffuse(patch) result(status) bind(c)
    type(slv_patch), intent(in) :: patch
    real(c_double), pointer :: u(:, :, :), next(:, :, :)
    real(c_double) :: dt, peak
    integer :: lo(3), hi(3)
    external :: heat

    status = slv_ok
    call slv_get(patch, 0, u, status, padded=.true.)
    call slv_get(patch, 1, dt, status)
    call slv_get(patch, 2, next, status, padded=.true.)
    if (status /= slv_ok) return
    call slv_bounds(patch, lo, hi)
    call heat(u, lbound(u), ubound(u), next, lbound(next), ubound(next), lo, hi, &
              dt / slv_spacing(patch, 0)**2, peak)
    call slv_reduce(patch, 3, peak)
  end function

end module
