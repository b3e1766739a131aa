// Adds the product of a sparse matrix in CSR form and a vector to another vector.
#include "subject.h"

const int ROWS = 50, THREADS = 32;

struct Entry {
    int column;
    float value;
};

__global__ void multiply(float *sums, const int *starts, const Entry *entries, const float *vector, int rows) {
    int row = blockIdx.x * THREADS + threadIdx.x;
    if (row >= rows) return;
    float dot = 0;
    for (int at = starts[row]; at < starts[row + 1]; at++) dot += entries[at].value * vector[entries[at].column];
    sums[row] += dot;
}

int main() {
    std::vector<float> input = numbers<float>(ROWS, 10), result(ROWS), expected(ROWS);
    std::vector<int> row_starts = {0};
    std::vector<Entry> matrix;
    for (int row = 0; row < ROWS; row++) {
        for (int column = row % 7; column < ROWS; column += 7 + row % 5) {
            matrix.push_back({column, float(row % 3 + 1)});
            expected[row] += matrix.back().value * input[column];
        }
        row_starts.push_back(matrix.size());
    }
    float *sums, *vector;
    int *starts;
    Entry *entries;
    cudaMalloc(&sums, ROWS * sizeof(float));
    cudaMalloc(&vector, ROWS * sizeof(float));
    cudaMalloc(&starts, (ROWS + 1) * sizeof(int));
    cudaMalloc(&entries, matrix.size() * sizeof(Entry));
    cudaMemset(sums, 0, ROWS * sizeof(float));
    cudaMemcpy(vector, input.data(), ROWS * sizeof(float), cudaMemcpyHostToDevice);
    cudaMemcpy(starts, row_starts.data(), (ROWS + 1) * sizeof(int), cudaMemcpyHostToDevice);
    cudaMemcpy(entries, matrix.data(), matrix.size() * sizeof(Entry), cudaMemcpyHostToDevice);
    multiply<<<blocks_for(ROWS, THREADS), THREADS>>>(sums, starts, entries, vector, ROWS);
    cudaMemcpy(result.data(), sums, ROWS * sizeof(float), cudaMemcpyDeviceToHost);
    verify(result.data(), expected);
    cudaFree(sums);
    cudaFree(vector);
    cudaFree(starts);
    cudaFree(entries);
}
