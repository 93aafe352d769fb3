// Checks ViennaCL's dense product and its conjugate gradient solver on the host.
#define CL_TARGET_OPENCL_VERSION 120
#define VIENNACL_WITH_OPENCL
#include <cassert>
#include <cmath>
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/prod.hpp>
#include <viennacl/matrix.hpp>

static void dense_product()
{
    const size_t n = 100;
    std::vector<std::vector<float>> host(n, std::vector<float>(n)), found = host;
    for (size_t i = 0; i < n * n; i++)
        host[i / n][i % n] = float(i * 7 % 13) - 6;
    viennacl::matrix<float> a(n, n);
    viennacl::copy(host, a);
    viennacl::matrix<float> product = viennacl::linalg::prod(a, trans(a));
    viennacl::copy(product, found);
    for (size_t i = 0; i < n * n; i++) {
        float expected = 0;
        for (size_t k = 0; k < n; k++)
            expected += host[i / n][k] * host[i % n][k];
        assert(found[i / n][i % n] == expected);
    }
}

static void sparse_solve()
{
    const unsigned n = 2000;
    std::vector<std::map<unsigned, double>> rows(n);
    std::vector<double> right(n), solution(n);
    for (unsigned i = 0; i < n; i++) {
        rows[i] = {{(i + n - 1) % n, -1}, {i, 2.5}, {(i + 1) % n, -1}};
        right[i] = std::sin(i * i * 0.01);
    }
    viennacl::compressed_matrix<double> a(n, n);
    viennacl::vector<double> b(n);
    viennacl::copy(rows, a);
    viennacl::copy(right, b);
    viennacl::vector<double> x = viennacl::linalg::solve(a, b, viennacl::linalg::cg_tag(1e-12, 200));
    viennacl::copy(x, solution);
    for (unsigned i = 0; i < n; i++) {
        double sum = 0;
        for (auto [column, value] : rows[i])
            sum += value * solution[column];
        assert(std::abs(sum - right[i]) < 1e-9);
    }
}

int main()
{
    dense_product();
    sparse_solve();
}
