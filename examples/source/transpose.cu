/* b = a^T for n x n matrices, through shared memory. frtune defines tile, rows and padding. */
extern "C" __global__ void transpose(FRT_REAL *b, const FRT_REAL *a, int n)
{
    __shared__ FRT_REAL held[tile][tile + padding];
    const long long first_row = blockIdx.y * tile, first_col = blockIdx.x * tile;
    const int x = threadIdx.x;

    for (int y = threadIdx.y; y < tile; y += rows)
        if (first_row + y < n && first_col + x < n)
            held[y][x] = a[(first_row + y) * n + first_col + x];
    __syncthreads();
    for (int y = threadIdx.y; y < tile; y += rows)
        if (first_col + y < n && first_row + x < n)
            b[(first_col + y) * n + first_row + x] = held[x][y];
}
