/* Stands in for a header that ompi/op/op.h includes and that Debian's packages leave out. */
#ifndef OMPI_INT_2_FINT
#define OMPI_INT_2_FINT(value) ((MPI_Fint)(value))
#endif
