/* Cells of a CSV file. The caller writes the commas and line ends. */
#ifndef FRT_BASE_CSV_H
#define FRT_BASE_CSV_H

#include "kernels/base/text.h"

/* Quoted where it must be. Text that a spreadsheet would run as a formula gets a ' in front. */
void frt_csv_text(frt_text *out, const char *text);

/* With enough digits to read back exactly. NaN and the infinities leave the cell empty. */
void frt_csv_number(frt_text *out, double value);

#endif
