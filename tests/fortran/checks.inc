! The assertion of the Fortran tests, for their `contains` parts.
  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print '(2a)', 'failed: ', what
    error stop 1
  end subroutine
