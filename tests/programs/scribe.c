/* Writes interleaved pages to a file, for tests of full disks and of waits.
 *
 *   scribe FILE MEBIBYTES HOW
 *
 * HOW is `together` or `alone`, `reserve` to preallocate instead, or `late` for a collective write that rank
 * 0 joins after reading a line. Each rank prints the outcome. With `fatal` it is a collective write whose
 * error ends the job.
 */
#include "support/files.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    CHECK(argc == 4);
    const char *how = argv[3];
    long bytes = strtol(argv[2], NULL, 10) << 20;
    int count = (int)(bytes / 4096 / size_of(MPI_COMM_WORLD));
    MPI_File file;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    MPI_Datatype page;
    MPI_Type_contiguous(4096, MPI_BYTE, &page);
    MPI_Type_commit(&page);
    view_in_turns(file, page, "native");
    if (strcmp(how, "fatal") == 0)
        MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    if (strcmp(how, "late") == 0 && rank_in(MPI_COMM_WORLD) == 0)
        getchar();

    void *data = calloc(count, 4096);
    MPI_Status status;
    int code = MPI_SUCCESS;
    if (strcmp(how, "reserve") == 0)
        code = MPI_File_preallocate(file, bytes);
    else if (strcmp(how, "alone") == 0)
        code = MPI_File_write(file, data, count, page, &status);
    else
        code = MPI_File_write_all(file, data, count, page, &status);
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    MPI_Error_string(code, text, &length);
    const char *verdict = class_of(code) == MPI_ERR_NO_SPACE ? "full" : "failed";
    printf("%s: %s\n", code == MPI_SUCCESS ? "written" : verdict, text);
    free(data);
    MPI_Type_free(&page);
    CHECK_OK(MPI_File_close(&file));
    MPI_Finalize();
}
