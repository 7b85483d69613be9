/* The files under reports/assets/, which the build compiles into the binary. */
#ifndef FRT_REPORTS_ASSETS_H
#define FRT_REPORTS_ASSETS_H

extern const char frt_asset_figure_css[], frt_asset_page_css[], frt_asset_page_js[];

#endif
