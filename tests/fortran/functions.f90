! The patch functions of test_fortran.c.
module functions
  use, intrinsic :: iso_c_binding
  use selvedge
  implicit none
contains

  ! Two components of floats that are linear in x and y, and ints that are all a constant.
  integer(c_int) function fill(patch) result(status) bind(c)
    type(slv_patch), intent(in) :: patch
    real(c_float), pointer :: first(:, :, :), second(:, :, :)
    integer(c_int), pointer :: marks(:, :, :)
    integer(c_int) :: mark
    integer :: i, j
    status = slv_ok
    call slv_get(patch, 0, first, status)
    call slv_get(patch, 0, second, status, component=1)
    call slv_get(patch, 1, marks, status)
    call slv_get(patch, 2, mark, status)
    if (status /= slv_ok) return
    marks = mark
    do j = lbound(first, 2), ubound(first, 2)
      do i = lbound(first, 1), ubound(first, 1)
        first(i, j, :) = real(slv_position(patch, 0, i), c_float)
        second(i, j, :) = real(3 * slv_position(patch, 0, i) + 5 * slv_position(patch, 1, j), c_float)
      end do
    end do
  end function

  ! The second component's slope along x, on faces. Whole-array expressions conform only if the
  ! bounds are exact. `user` is the slope that it should be.
  integer(c_int) function slope(patch) result(status) bind(c)
    type(slv_patch), intent(in) :: patch
    real(c_float), pointer :: cells(:, :, :), padded(:, :, :)
    real(c_double), pointer :: faces(:, :, :), expected
    integer :: lo(3), hi(3)
    status = slv_ok
    call slv_get(patch, 0, cells, status, component=1)
    call slv_get(patch, 0, padded, status, component=1, padded=.true.)
    call slv_get(patch, 1, faces, status)
    if (status /= slv_ok) return
    call slv_bounds(patch, lo, hi)
    if (any(hi < lo)) return
    if (any(lbound(cells) /= lo - [1, 0, 0] .or. ubound(cells) /= hi) .or. &
        any(lbound(faces) /= lo .or. ubound(faces) /= hi) .or. .not. is_contiguous(padded)) &
      status = slv_task_failed
    faces = (padded(lo(1):hi(1), lo(2):hi(2), :) - cells(:hi(1) - 1, :, :)) / slv_spacing(patch, 0)
    call c_f_pointer(slv_user(patch), expected)
    call slv_reduce(patch, 2, pack(abs(faces - expected), .true.))
  end function

  integer(c_int) function give_up(patch) result(status) bind(c)
    type(slv_patch), intent(in) :: patch
    status = merge(slv_task_failed, slv_ok, slv_spacing(patch, 0) > 0)
  end function

end module
