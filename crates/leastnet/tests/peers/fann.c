/* Saves random FANN nets as N.net, and prints each one's answers for the inputs (i - 10) / 4, i / 8 and 100 + i. */
#include <floatfann.h>
#include <stdio.h>

/* Takes the place of the library's own, which would seed from the system. */
void fann_seed_rand(void) {}

static void save(struct fann *net, int number) {
    char name[16];
    snprintf(name, sizeof name, "%d.net", number);
    fann_save(net, name);
    for (int i = 0; i < 20; i++) {
        fann_type in[3] = {(i - 10) / 4.0f, i / 8.0f, 100.0f + i};
        fann_scale_input(net, in);
        fann_type *out = fann_run(net, in);
        fann_descale_output(net, out);
        printf("%.9g %.9g ", out[0], out[1]);
    }
    puts("");
}

int main(void) {
    const int activations[] = {FANN_SIGMOID, FANN_SIGMOID_STEPWISE, FANN_SIGMOID_SYMMETRIC, FANN_SIGMOID_SYMMETRIC_STEPWISE,
                               FANN_ELLIOT, FANN_ELLIOT_SYMMETRIC, FANN_LINEAR_PIECE, FANN_LINEAR_PIECE_SYMMETRIC, FANN_GAUSSIAN};
    struct fann_train_data *data = fann_create_train(2, 3, 2);
    for (int i = 0; i < 3; i++) {
        data->input[0][i] = i < 2 ? -1 : 100, data->input[1][i] = i < 2 ? 2 : 120;
        data->output[0][i % 2] = -5, data->output[1][i % 2] = 30;
    }
    for (int number = 0; number < 27; number++) {
        struct fann *net = number % 3 == 0   ? fann_create_standard(4, 3, 5, 4, 2)
                           : number % 3 == 1 ? fann_create_shortcut(4, 3, 3, 2, 2)
                                             : fann_create_sparse(0.6f, 3, 3, 6, 2);
        fann_randomize_weights(net, -2, 2);
        fann_set_activation_function_hidden(net, activations[number / 3]);
        fann_set_activation_function_output(net, number % 2 ? FANN_LINEAR : activations[number / 3]);
        if (number % 3 == 1) {
            fann_set_activation_function(net, FANN_SIGMOID, 1, 1);
        }
        fann_set_activation_steepness(net, 1.5f, 1, 0);
        fann_set_scaling_params(net, data, -1, 1, 0, 1);
        save(net, number);
    }
}
