! Patch functions in Fortran: their views as arrays with global bounds.
!
! It is installed as source, since a .mod file suits one compiler only. Points, uses, components
! and axes are numbered from 0, as in C.
module selvedge
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: slv_patch, slv_get, slv_reduce, slv_bounds, slv_spacing, slv_position, slv_user
  public :: slv_ok, slv_task_failed

  ! What a patch function returns.
  integer(c_int), parameter :: slv_ok = 0, slv_task_failed = 4

  integer(c_int), parameter :: of_double = 0, of_float = 1, of_int = 2 ! slv_type

  ! These mirror the C structs, or their first members.
  type, bind(c) :: slv_box
    integer(c_int) :: lo(3), hi(3)
  end type
  type, bind(c) :: slv_geometry
    real(c_double) :: lower(0:2), spacing(0:2), shift(0:2)
  end type
  type, bind(c) :: slv_patch
    private
    type(slv_box) :: box, cells
    integer(c_int) :: index(3)
    type(c_ptr) :: views, geometry, user
  end type
  type, bind(c) :: slv_patch_array
    type(c_ptr) :: first
    type(slv_box) :: box
    integer(c_int64_t) :: row, rows
  end type

  ! call slv_get(patch, use, array, status [, component] [, padded])
  !
  ! Points an array of rank 3 at the points that this call may read or write. A `padded` array is
  ! contiguous, for routines with explicit-shape arguments: its upper bounds along x and y then take
  ! in memory that the call must leave alone.
  !
  ! call slv_get(patch, use, number, status)
  !
  ! Gives the value of a scalar or a constant. A failure of either form sets `status`, and success
  ! leaves it as it was.
  interface slv_get
    module procedure get_doubles, get_floats, get_ints, get_double, get_int
  end interface

  ! call slv_reduce(patch, use, terms) contributes a number, or an array of rank 1, to a reduction.
  interface slv_reduce
    module procedure reduce_one, reduce_many
  end interface

  interface
    integer(c_int) function slv_patch_get_array(patch, use, component, of_type, array) bind(c)
      import
      type(slv_patch), intent(in) :: patch
      integer(c_int), value :: use, component, of_type
      type(slv_patch_array), intent(out) :: array
    end function
    subroutine slv_patch_reduce(patch, use, terms, count) bind(c)
      import
      type(slv_patch), intent(in) :: patch
      integer(c_int), value :: use
      real(c_double), intent(in) :: terms(*)
      integer(c_int64_t), value :: count
    end subroutine
  end interface

contains

  ! The first and the last of the task's points in this patch, along each axis.
  pure subroutine slv_bounds(patch, lo, hi)
    type(slv_patch), intent(in) :: patch
    integer, intent(out) :: lo(3), hi(3)
    lo = patch%box%lo
    hi = patch%box%hi - 1
  end subroutine

  ! The width of a cell along an axis, on the patch's level.
  real(c_double) function slv_spacing(patch, axis)
    type(slv_patch), intent(in) :: patch
    integer, intent(in) :: axis
    type(slv_geometry), pointer :: geometry
    call c_f_pointer(patch%geometry, geometry)
    slv_spacing = geometry%spacing(axis)
  end function

  ! The coordinate of the task's points with this index along an axis.
  real(c_double) function slv_position(patch, axis, index)
    type(slv_patch), intent(in) :: patch
    integer, intent(in) :: axis, index
    type(slv_geometry), pointer :: geometry
    call c_f_pointer(patch%geometry, geometry)
    slv_position = geometry%lower(axis) + geometry%spacing(axis) * (index + geometry%shift(axis))
  end function

  ! The task's `user` pointer, for c_f_pointer.
  type(c_ptr) function slv_user(patch)
    type(slv_patch), intent(in) :: patch
    slv_user = patch%user
  end function

  ! `stored` is the shape in memory, and `taken` the part of it that the caller gets.
  subroutine find(patch, use, of_type, status, found, stored, taken, component, padded)
    type(slv_patch), intent(in) :: patch
    integer, intent(in) :: use
    integer(c_int), intent(in) :: of_type
    integer(c_int), intent(inout) :: status
    type(slv_patch_array), intent(out) :: found
    integer(c_int64_t), intent(out) :: stored(3), taken(3)
    integer, intent(in), optional :: component
    logical, intent(in), optional :: padded
    integer(c_int) :: wanted, outcome
    wanted = 0
    if (present(component)) wanted = component
    outcome = slv_patch_get_array(patch, int(use, c_int), wanted, of_type, found)
    if (outcome /= slv_ok) status = outcome
    taken = found%box%hi - found%box%lo
    stored = [found%row, found%rows, taken(3)]
    if (present(padded)) taken = merge(stored, taken, padded)
  end subroutine

  subroutine get_doubles(patch, use, array, status, component, padded)
    type(slv_patch), intent(in) :: patch
    integer, intent(in) :: use
    real(c_double), pointer, intent(out) :: array(:, :, :)
    integer(c_int), intent(inout) :: status
    integer, intent(in), optional :: component
    logical, intent(in), optional :: padded
    real(c_double), pointer :: whole(:, :, :)
    type(slv_patch_array) :: it
    integer(c_int64_t) :: stored(3), taken(3)
    call find(patch, use, of_double, status, it, stored, taken, component, padded)
    call c_f_pointer(it%first, whole, stored)
    array(it%box%lo(1):, it%box%lo(2):, it%box%lo(3):) => whole(:taken(1), :taken(2), :)
  end subroutine

  subroutine get_floats(patch, use, array, status, component, padded)
    type(slv_patch), intent(in) :: patch
    integer, intent(in) :: use
    real(c_float), pointer, intent(out) :: array(:, :, :)
    integer(c_int), intent(inout) :: status
    integer, intent(in), optional :: component
    logical, intent(in), optional :: padded
    real(c_float), pointer :: whole(:, :, :)
    type(slv_patch_array) :: it
    integer(c_int64_t) :: stored(3), taken(3)
    call find(patch, use, of_float, status, it, stored, taken, component, padded)
    call c_f_pointer(it%first, whole, stored)
    array(it%box%lo(1):, it%box%lo(2):, it%box%lo(3):) => whole(:taken(1), :taken(2), :)
  end subroutine

  subroutine get_ints(patch, use, array, status, component, padded)
    type(slv_patch), intent(in) :: patch
    integer, intent(in) :: use
    integer(c_int), pointer, intent(out) :: array(:, :, :)
    integer(c_int), intent(inout) :: status
    integer, intent(in), optional :: component
    logical, intent(in), optional :: padded
    integer(c_int), pointer :: whole(:, :, :)
    type(slv_patch_array) :: it
    integer(c_int64_t) :: stored(3), taken(3)
    call find(patch, use, of_int, status, it, stored, taken, component, padded)
    call c_f_pointer(it%first, whole, stored)
    array(it%box%lo(1):, it%box%lo(2):, it%box%lo(3):) => whole(:taken(1), :taken(2), :)
  end subroutine

  subroutine get_double(patch, use, number, status)
    type(slv_patch), intent(in) :: patch
    integer, intent(in) :: use
    real(c_double), intent(out) :: number
    integer(c_int), intent(inout) :: status
    real(c_double), pointer :: array(:, :, :)
    call slv_get(patch, use, array, status)
    if (size(array) /= 1) status = slv_task_failed
    number = sum(array)
  end subroutine

  subroutine get_int(patch, use, number, status)
    type(slv_patch), intent(in) :: patch
    integer, intent(in) :: use
    integer(c_int), intent(out) :: number
    integer(c_int), intent(inout) :: status
    integer(c_int), pointer :: array(:, :, :)
    call slv_get(patch, use, array, status)
    if (size(array) /= 1) status = slv_task_failed
    number = sum(array)
  end subroutine

  subroutine reduce_one(patch, use, term)
    type(slv_patch), intent(in) :: patch
    integer, intent(in) :: use
    real(c_double), intent(in) :: term
    call reduce_many(patch, use, [term])
  end subroutine

  subroutine reduce_many(patch, use, terms)
    type(slv_patch), intent(in) :: patch
    integer, intent(in) :: use
    real(c_double), intent(in) :: terms(:)
    call slv_patch_reduce(patch, int(use, c_int), terms, size(terms, kind=c_int64_t))
  end subroutine

end module
