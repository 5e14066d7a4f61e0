! The array is passed as a descriptor, whose fields are no members of its elements.
module grid
  type cell
    real(8) :: density, speed, energy
    integer :: flag
  end type
contains
  real(8) function total(cells)
    type(cell), intent(in) :: cells(:)
    integer :: i
    total = 0
    do i = 1, size(cells)
      total = total + cells(i)%energy
    end do
  end function
end module
