! Arrays of each kind that has a descriptor. Its words are no members of the elements.
module mesh
  type cell
    real(8) :: density, speed, energy
    integer :: flag
  end type
  type grid
    integer :: rows
    type(cell), allocatable :: cells(:,:)
    real(4), pointer :: weights(:)
    type(cell), allocatable :: edge(:)
  end type
  real(8), allocatable :: field(:,:)
contains
  real(8) function total(cells)
    type(cell), intent(in) :: cells(:)
    integer :: i
    total = 0
    do i = 1, size(cells)
      total = total + cells(i)%energy
    end do
  end function

  subroutine weigh(g, n)
    type(grid) :: g
    integer :: n, i
    do i = 1, n
      g%cells(i, 2)%speed = g%weights(i) * field(i, g%edge(n)%flag)
    end do
  end subroutine

  integer function initial(name)
    character(12) :: name
    initial = ichar(name(1:1))
  end function
end module
