/* Solves a sparse linear system by conjugate gradients, and checks the answer.
 *
 * Each rank owns some rows of the matrix. An iteration costs one MPI_Allgatherv, for the vector
 * that the matrix multiplies, and two MPI_Allreduce, for the dot products. The program is plain
 * MPI: it runs the same with any collective component.
 *
 *   conjugate_gradient [SOLVES]
 *
 * Prints "key: value" lines, and fails if a solution is wrong.
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "../test/bench/connections.h"

enum { UNKNOWNS = 4096, SOLVES = 5, MAX_SOLVES = 100, MAX_ITERATIONS = 1000 };
static const double RESIDUAL_GOAL = 1e-10, ERROR_LIMIT = 1e-6;

/* The matrix: a graph Laplacian plus SHIFT on the diagonal, where unknown i is coupled to
 * i +- each stride. The long strides make every rank need most of the vector. */
static const int strides[] = {1, 61, 1021};
static const double SHIFT = 0.01;

/* This rank's rows are first .. first + count - 1; counts and firsts hold those of all ranks. */
struct rows {
    int first, count;
    int *counts, *firsts;
};

static struct rows share_rows(int rank, int ranks)
{
    int *counts = calloc(2 * (size_t)ranks, sizeof *counts);
    if (!counts)
        abort();
    int *firsts = counts + ranks;
    for (int r = 0; r < ranks; r++) {
        firsts[r] = UNKNOWNS * r / ranks;
        counts[r] = UNKNOWNS * (r + 1) / ranks - firsts[r];
    }
    return (struct rows){firsts[rank], counts[rank], counts, firsts};
}

static void multiply(const struct rows *rows, const double *vector, double *product)
{
    static double whole[UNKNOWNS];
    MPI_Allgatherv(vector, rows->count, MPI_DOUBLE, whole, rows->counts, rows->firsts, MPI_DOUBLE,
                   MPI_COMM_WORLD);
    for (int i = 0; i < rows->count; i++) {
        int row = rows->first + i;
        product[i] = SHIFT * whole[row];
        for (size_t s = 0; s < sizeof strides / sizeof *strides; s++)
            product[i] += 2 * whole[row] - whole[(row + strides[s]) % UNKNOWNS] -
                          whole[(row + UNKNOWNS - strides[s]) % UNKNOWNS];
    }
}

static double dot(const struct rows *rows, const double *a, const double *b)
{
    double sum = 0;
    for (int i = 0; i < rows->count; i++)
        sum += a[i] * b[i];
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

/* Returns the number of iterations. */
static int solve(const struct rows *rows, const double *right_side, double *solution)
{
    static double residual[UNKNOWNS], direction[UNKNOWNS], product[UNKNOWNS];
    for (int i = 0; i < rows->count; i++) {
        solution[i] = 0;
        residual[i] = direction[i] = right_side[i];
    }
    double squared = dot(rows, residual, residual);
    int iterations = 0;
    for (; sqrt(squared) > RESIDUAL_GOAL && iterations < MAX_ITERATIONS; iterations++) {
        multiply(rows, direction, product);
        double step = squared / dot(rows, direction, product);
        for (int i = 0; i < rows->count; i++) {
            solution[i] += step * direction[i];
            residual[i] -= step * product[i];
        }
        double previous = squared;
        squared = dot(rows, residual, residual);
        for (int i = 0; i < rows->count; i++)
            direction[i] = residual[i] + squared / previous * direction[i];
    }
    return iterations;
}

/* Makes up a solution, solves for it, and returns how far off the result is (Euclidean norm). */
static double solve_known_system(const struct rows *rows, int seed, int *iterations)
{
    static double known[UNKNOWNS], right_side[UNKNOWNS], found[UNKNOWNS];
    for (int i = 0; i < rows->count; i++)
        known[i] = sin(pow(rows->first + i + seed, 2));
    multiply(rows, known, right_side);
    *iterations += solve(rows, right_side, found);
    for (int i = 0; i < rows->count; i++)
        found[i] -= known[i];
    return sqrt(dot(rows, found, found));
}

int main(int argc, char **argv)
{
    int rank, ranks, iterations = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    long solves = argc > 1 ? strtol(argv[1], NULL, 10) : SOLVES;
    if (solves < 1 || solves > MAX_SOLVES) {
        if (rank == 0)
            fprintf(stderr, "usage: %s [SOLVES], from 1 to %d\n", argv[0], MAX_SOLVES);
        MPI_Finalize();
        return EXIT_FAILURE;
    }
    struct rows rows = share_rows(rank, ranks);

    double error = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = -MPI_Wtime();
    for (int seed = 0; seed < solves; seed++)
        error += solve_known_system(&rows, seed, &iterations);
    seconds += MPI_Wtime();

    /* Each connection is counted at both of its ends. */
    int ends = count_connections();
    MPI_Allreduce(MPI_IN_PLACE, &ends, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("iterations: %d\nerror: %.1e\nconnections: %d\nseconds: %.3f\n", iterations, error,
               ends / 2, seconds);
    free(rows.counts);
    MPI_Finalize();
    return error < ERROR_LIMIT ? EXIT_SUCCESS : EXIT_FAILURE;
}
